#pragma once

#include <memory>
#include <string>

#include "formats/read_options.h"
#include "graph/source.h"

namespace millrace {

struct FileSourceOptions {
  /// A file, a folder, a glob (`**` crosses folders), or `-` for standard input. Files packed with
  /// gzip or zstd are unpacked.
  std::string path;
  ReadOptions read;
  /// Never finish: follow new, growing and rotated files.
  bool watch = false;
  /// A file whose content has not been read is new, even under a name that has.
  bool assume_new = false;
};

/// Each file is a partition. With no schema, this reads the first records to infer one. Throws
/// PipelineError.
std::unique_ptr<Source> make_file_source(FileSourceOptions options);

}  // namespace millrace
