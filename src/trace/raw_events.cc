#include "trace/raw_events.h"

#include "base/text.h"
#include "data/json_text.h"
#include "host/log.h"
#include "io/archive/playback.h"
#include "io/messages/transient_source.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// Reads what a stream of files has now, as a drain would.
class SourceSoFar final : public Source {
 public:
  explicit SourceSoFar(std::unique_ptr<Source> stream) : stream_(std::move(stream)) {}

  SchemaPtr schema() const override { return stream_->schema(); }
  bool bounded() const override { return true; }
  bool has_event_times() const override { return stream_->has_event_times(); }

  void open(const SourceContext& context) override {
    stream_->open(context);
    if (stream_->wind_down()) return;
    throw PipelineError(
        "a source is a stream that keeps no raw events, so there are none to trace. Trace a copy "
        "of the pipeline that reads them from files.");
  }
  Backlog poll(Timestamp now) override { return stream_->poll(now); }
  Chunk read(PartitionId partition) override { return stream_->read(partition); }
  std::string snapshot() override { return stream_->snapshot(); }

 private:
  std::unique_ptr<Source> stream_;
};

Tape tape_of(const std::string& step, const ArchivedRuns& archive) {
  const ArchiveFolder folder(archive.root, step);
  const std::vector<ArchiveFile> all = folder.files();
  if (all.empty()) {
    throw PipelineError(message("`{}` has archived nothing in {}, so there is nothing to trace. "
                                "Run the job, or check --state and the pipeline's `archive`.",
                                step, folder.path()),
                        step);
  }
  if (archive.runs == Runs::unsaid && all.front().run != all.back().run) {
    notice(
        message("This is the last run of `{}`. To search the others too, add --runs all.", step));
  }
  // Not by the checkpoint, which is ahead of the archive while the job runs.
  ChosenFiles chosen =
      choose_files(folder, /*stored=*/nullptr, archive.runs == Runs::all ? Runs::all : Runs::last);
  if (chosen.gone_until) {
    notice(
        message("The archive of `{}` begins at {}, so no event before then makes one a "
                "duplicate or late.",
                step, format_timestamp(*chosen.gone_until)));
  }
  return {.files = std::move(chosen.files)};
}

}  // namespace

std::unique_ptr<Source> raw_events_of(std::unique_ptr<Source> source, const std::string& step,
                                      const ArchivedRuns& archive) {
  if (dynamic_cast<TransientSource*>(source.get()) != nullptr) {
    return make_playback(std::move(source), tape_of(step, archive));
  }
  if (source->bounded()) return source;
  return std::make_unique<SourceSoFar>(std::move(source));
}

}  // namespace millrace
