#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/encoding.h"
#include "graph/sink.h"

namespace millrace {

/// Names the files that go with one `path`. A writer is one step of one run.
///
///   out/rows-WRITER-EPOCH.csv                     what readers see
///   out/.rows.csv.millrace/WRITER-EPOCH.staged    the same file, while it commits
///   out/.rows.csv.millrace/WRITER.record          what the writer has committed
class OutputNames {
 public:
  OutputNames(const std::string& path, OutputFormat format);

  static std::string writer_of(const SinkContext& run);
  /// Takes writers, or names in the hidden folder.
  static bool same_run(std::string_view one, std::string_view other);

  const std::string& folder() const { return folder_; }
  /// It lies beside the output, so that the last rename is within one file system.
  std::string hidden_folder() const;
  /// A glob that matches what readers see.
  std::string pattern() const;

  std::string visible(std::string_view writer, Epoch epoch) const;
  std::string staged(std::string_view writer, Epoch epoch) const;
  std::string record(std::string_view writer) const;

  /// Who wrote the file of this name in folder(). Nothing if it is not one of ours.
  std::optional<std::string> writer_of_visible(std::string_view name) const;

 private:
  std::string folder_;
  std::string prefix_;
  std::string extension_;
};

}  // namespace millrace
