#include "io/archive/archive.h"

#include <algorithm>

#include <arrow/util/io_util.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "graph/step_facts.h"
#include "io/archive/playback.h"
#include "io/archive/recorder.h"
#include "io/files/bucket.h"
#include "io/files/pipe_source.h"

namespace millrace {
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
    if (const auto* source = source_as<TransientSource>(step)) {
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

}  // namespace millrace
