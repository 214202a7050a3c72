#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/rewritable.h"
#include "io/files/output_names.h"
#include "io/files/output_record.h"

namespace millrace {

/// The files of one `path`, as one sink commits to them: by showing what it has staged.
/// Files wait for their checkpoint in the state folder, so a run that is given up leaves no litter.
class OutputFiles final : public Destination {
 public:
  /// Deletes what the sink staged and will not commit. Throws PipelineError if the files do not
  /// suit the state or the rules on rerunning.
  OutputFiles(OutputNames names, WriteDisposition disposition, SinkContext context);

  /// Whether this run has committed here, or is about to, as the sink was opened.
  bool had_begun() const { return had_begun_; }
  /// Whether this run has written any, in this process or an earlier one. Ask before committing.
  bool has_rows() const;

  /// Where to write an epoch's file. Makes the folder.
  std::string stage(Epoch epoch) const;
  /// For an epoch whose file, if it has one, is closed.
  Prepared prepared(Epoch epoch, bool has_file, std::int64_t rows, std::int64_t bytes,
                    bool is_last) const;

  /// Has a replay's first commit remove just these rows of the earlier files, which are Parquet.
  void confine_rewrite(std::string rows) { rewritten_rows_ = std::move(rows); }
  /// What committing the first epoch of a replay would do.
  std::optional<Difference> preview(std::span<const Committable> epochs,
                                    const Encoding& encoding) const;

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override;

 private:
  /// What a writer of another run has left for readers.
  struct Earlier {
    std::vector<std::string> files;
    OutputRecord record;
  };

  std::map<std::string, Earlier> earlier_writers() const;
  std::vector<std::string> earlier_files() const;
  void check_new_run() const;
  std::string waiting(Epoch epoch) const;
  OutputRoute route_of(Epoch epoch) const;
  /// Removes the files that the run's first rows replace.
  void make_way();

  OutputNames names_;
  WriteDisposition disposition_;
  std::string rewritten_rows_;
  SinkContext context_;
  Disk* disk_;
  std::unique_ptr<OutputPlace> place_;
  std::string writer_;
  OutputRecord record_;
  bool had_begun_;
  /// Rows that the run has removed, and no commit has reported yet.
  std::int64_t replaced_ = 0;
};

}  // namespace millrace
