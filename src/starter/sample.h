#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/inference.h"
#include "formats/read_options.h"

namespace millrace {

struct FileHead;

/// The first records of some files, as a pipeline would read them.
struct Sample {
  std::string path;
  /// The text of JSON or CSV, so that other options can be tried on it.
  std::shared_ptr<const std::vector<FileHead>> heads;
  /// Its schema holds every value in `heads`. A source infers from less, and does not tell which
  /// fields are JSON.
  ReadOptions read;
  /// A sentence for each CSV column that only just fails to be more than text.
  std::vector<std::string> near_misses;
  std::optional<Inference::HeaderDoubt> header_doubt;

  /// Null until read_rows().
  ColumnsPtr rows;
  /// Records that did not become rows.
  std::int64_t failures = 0;
  std::string first_failure;
  /// The files hold no more than this.
  bool is_whole = true;

  /// The same JSON or CSV, with the schema that `other` options give it, and no rows yet. Throws
  /// PipelineError.
  Sample inferred_with(ReadOptions other) const;
  void read_rows();
};

/// Tells the format by the content. `known` has the encoding, and whether a table has a header.
/// Throws PipelineError.
Sample read_unknown_sample(const std::string& path, const ReadOptions& known);

/// Reads a CSV sample again with short records allowed, if they are its habit and not an accident.
void allow_usual_jagged_rows(Sample& sample);

/// Of a CSV sample's first file.
char delimiter_of(const Sample& sample);

}  // namespace millrace
