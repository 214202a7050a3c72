#include "replay/chosen_files.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "io/archive/playback.h"

namespace millrace {
namespace {

[[noreturn]] void refuse_gap(const ArchiveFolder& folder, std::int64_t from, std::int64_t to) {
  if (from > to) {
    throw PipelineError(
        message("the archive in {} runs on past message {}, where the job's state has it end. One "
                "of them has been restored from a backup: put back the other to match.",
                folder.path(), format_count(to)));
  }
  throw PipelineError(
      message("the archive in {} lacks the messages numbered {} to {}, so a replay would lose "
              "their rows. Put its files back.",
              folder.path(), format_count(from), format_count(to - 1)));
}

[[noreturn]] void refuse_several_runs(const ArchiveFolder& folder,
                                      const std::set<Timestamp>& runs) {
  throw PipelineError(message(
      "the job has had several runs, of which {} holds {}, the last begun at {}. If each run had "
      "messages of its own, as from Pub/Sub or a pipe, pass `--runs all`. If the last read "
      "everything again, as after --fresh on a Kafka topic, pass `--runs last`.",
      folder.path(), runs.size(), format_timestamp(*runs.rbegin())));
}

}  // namespace

ChosenFiles choose_files(const ArchiveFolder& folder, const Manifest::SourceRecord* stored,
                         Runs runs) {
  std::vector<ArchiveFile> files = folder.files();
  const bool is_recorded = stored != nullptr && !stored->recording.empty();
  if (!is_recorded && (stored != nullptr || files.empty())) {
    throw PipelineError(
        message("the job has not been archiving to {}, so there is nothing to replay. Check "
                "--state, the pipeline's `archive` and the name of its source.",
                folder.path()));
  }
  // The checkpoint says where the archive must end. It stands as an empty last file.
  const Recording recording = is_recorded ? Recording::of(stored->recording)
                                          : Recording{files.back().run, files.back().end()};
  files.push_back({recording.run, recording.sequence});

  std::set<Timestamp> all_runs;
  for (const ArchiveFile& file : files) all_runs.insert(file.run);
  const bool lost_a_run = files.front().first == 0 && folder.has_expired();
  if (runs == Runs::unsaid && (all_runs.size() > 1 || lost_a_run))
    refuse_several_runs(folder, all_runs);
  if (runs != Runs::all) {
    std::erase_if(files, [&](const ArchiveFile& file) { return file.run != recording.run; });
  }

  for (std::size_t index = 1; index < files.size(); ++index) {
    const ArchiveFile& before = files[index - 1];
    const std::int64_t wanted = before.run == files[index].run ? before.end() : 0;
    if (files[index].first != wanted) refuse_gap(folder, wanted, files[index].first);
  }
  const bool is_whole = files.front().first == 0 && (!lost_a_run || runs != Runs::all);
  files.pop_back();
  if (is_whole) return {std::move(files), recording};
  const Timestamp gone_until =
      files.empty() ? recording.next.time : first_messages_in(files.front()).arrival;
  return {std::move(files), recording, gone_until};
}

}  // namespace millrace
