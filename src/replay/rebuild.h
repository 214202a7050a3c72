#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/replay.h"
#include "replay/chosen_files.h"
#include "replay/letter_range.h"
#include "replay/open_windows.h"
#include "replay/table_range.h"

namespace millrace {

struct RebuildOptions {
  /// The folder of the sources' archives.
  std::string archive;
  /// In event time.
  Window range = kGlobalWindow;
  Runs runs = Runs::unsaid;
  bool dry_run = false;
};

/// Ends a dry run, in place of its checkpoint.
struct DryRunEnded : std::exception {
  explicit DryRunEnded(Manifest unwritten) : checkpoint(std::move(unwritten)) {}

  Manifest checkpoint;
};

/// What `millrace replay` does. It reads all the raw events even for a range, so that every step
/// has the state that it would have had, and limits only what the sinks get.
class Rebuild final : public Replay {
 public:
  /// Puts playbacks in the place of the archived sources. `stored` is the job's checkpoint, or is
  /// empty. Throws PipelineError if the result could not be right.
  Rebuild(Graph& graph, RebuildOptions options, Manifest stored);

  /// The run ends the job, as a drain does, since there is no position to carry on from.
  bool ends_job() const { return stored_.ended || stored_.epoch == 0; }
  bool is_bounded() const { return bounded_; }
  /// What the user should know beforehand, a sentence each.
  std::vector<std::string> remarks() const;

  void begin(Manifest& run, const std::optional<Manifest>& stored) override;
  void note(const Batch& rows) override;
  Timestamp least_watermark(StepId source) const override;
  Batch confine(StepId sink, const Batch& rows) override;
  void approve(Manifest& checkpoint, bool has_read_all) override;

 private:
  struct Target {
    /// Null if it cannot take back what it has sent, and so gets nothing.
    RewritableSink* sink = nullptr;
    bool holds_letters = false;
    /// It has nothing to take back.
    bool appends = false;
    std::optional<TableRange> range;
  };

  bool has_range() const { return options_.range != kGlobalWindow; }
  /// Some of what the live job wrote stays, so the replay must end just where that stood.
  bool is_partial() const;

  void play_back(Graph& graph, StepId source);
  void check_files(StepId source) const;
  void plan_targets();
  void plan_range();
  void check_reach() const;
  Rewrite rewrite_of(const Target& target) const;
  void check_count(StepId source, const Ledger& ledger) const;
  void check_watermark(StepId source, const Manifest& checkpoint) const;

  const Graph& graph_;
  RebuildOptions options_;
  Manifest stored_;
  bool bounded_;
  /// When the first message arrived that it reads, and when the last can have that is gone.
  Timestamp first_arrival_ = kEndOfTime;
  std::optional<Timestamp> gone_until_;
  /// By source. The job goes on with them.
  std::map<std::string, std::string> recordings_;
  std::vector<StepId> unarchived_;
  std::map<StepId, Target> targets_;
  Window widened_;
  std::optional<LetterRange> letters_;
  std::optional<OpenWindows> open_windows_;
  bool is_approved_ = false;
};

}  // namespace millrace
