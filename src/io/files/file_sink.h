#pragma once

#include <memory>
#include <string>

#include "formats/encoding.h"
#include "graph/sink.h"
#include "io/reruns/write_disposition.h"

namespace millrace {

struct FileSinkOptions {
  /// What each file's name begins with, as in Beam: `out/rows` gives `out/rows-WRITER-EPOCH.csv`,
  /// and `out/` gives `out/part-...`. `-` is standard output.
  std::string path;
  Encoding encoding;
  WriteDisposition write_disposition = WriteDisposition::append;
};

/// Touches nothing. Throws PipelineError if the format cannot hold the schema.
std::unique_ptr<Sink> make_file_sink(FileSinkOptions options, SchemaPtr schema);

}  // namespace millrace
