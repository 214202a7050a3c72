#include "io/archive/archive.h"

#include <algorithm>

#include <arrow/util/io_util.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "io/archive/playback.h"
#include "io/archive/recorder.h"
#include "io/files/bucket.h"
#include "io/files/pipe_source.h"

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
    if (!stream_->wind_down()) throw PipelineError("a source keeps no raw events to read again.");
  }
  Backlog poll(Timestamp now) override { return stream_->poll(now); }
  Chunk read(PartitionId partition) override { return stream_->read(partition); }
  std::string snapshot() override { return stream_->snapshot(); }

 private:
  std::unique_ptr<Source> stream_;
};

}  // namespace

std::string archive_root(const ArchiveOptions& options, const std::string& state_folder,
                         std::string_view job_name) {
  if (options.path.empty()) return state_folder + "/archive";
  check_url(options.path);
  return message("{}{}{}", options.path, options.path.ends_with('/') ? "" : "/",
                 as_folder_name(job_name));
}

void add_archives(Graph& graph, const std::string& root, std::optional<Duration> retention) {
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const Step& step = graph.steps()[id];
    if (const TransientSource* source = transient_source_of(step)) {
      graph.archive(id, make_recorder(*source, ArchiveFolder(root, step.name), retention));
    }
  }
}

void stand_in_for_standard_input(const std::string& root) {
  std::string head;
  for (const ArchiveFolder& folder : ArchiveFolder::all_under(root)) {
    const std::vector<ArchiveFile> files = folder.files();
    if (files.empty()) continue;
    const auto last_run = std::ranges::find(files, files.back().run, &ArchiveFile::run);
    const Messages chunk = first_messages_in(*last_run);
    if (chunk.source == shown_name(kStandardInput)) head = piped_text(chunk, chunk.size());
  }
  const arrow::internal::FileDescriptor file(memfd_create("archive", 0));
  if (pwrite(file.fd(), head.data(), head.size(), 0) != std::ssize(head) ||
      dup2(file.fd(), STDIN_FILENO) < 0) {
    throw JobError(
        message("cannot stand in for standard input: {}.", std::generic_category().message(errno)));
  }
}

std::unique_ptr<Source> raw_events(std::unique_ptr<Source> source, const std::string& root,
                                   std::string_view step) {
  if (dynamic_cast<TransientSource*>(source.get()) != nullptr) {
    return make_playback(std::move(source), {.files = ArchiveFolder(root, step).files()});
  }
  if (source->bounded()) return source;
  return std::make_unique<SourceSoFar>(std::move(source));
}

}  // namespace millrace
