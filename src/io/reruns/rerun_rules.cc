#include "io/reruns/rerun_rules.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "graph/run_id.h"
#include "host/log.h"
#include "io/reruns/input_names.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// An input of this run whose rows another run has, or may have, taken.
struct Reread {
  enum class How : std::uint8_t { same, grown, changed, watched };

  const TakenInput* before;
  const Input* now;
  How how;

  bool is_certain() const { return how == How::same || how == How::grown; }
};

std::vector<Reread> find_rereads(std::span<const TakenInput> taken, const SinkContext& run) {
  using enum Reread::How;
  std::map<std::pair<std::int64_t, std::string_view>, const Input*> by_content;
  std::map<std::string, const Input*> by_name;
  for (const Input& input : run.inputs) {
    if (input.size == 0) continue;
    by_content[{input.size, input.fingerprint}] = &input;
    // Without `extends`, an input's name says nothing of what it holds.
    if (input.extends) by_name[lasting_name(input.name)] = &input;
  }
  std::vector<Reread> rereads;
  for (const TakenInput& before : taken) {
    if (before.run_id == run.run_id) continue;
    if (before.fingerprint == kWatchedPath) {
      for (const auto& [name, now] : by_name) {
        if (path_covers(before.name, name) || path_covers(before.name, now->name)) {
          rereads.push_back({&before, now, watched});
        }
      }
    } else if (const auto alike = by_content.find({before.size, before.fingerprint});
               alike != by_content.end()) {
      rereads.push_back({&before, alike->second, same});
    } else if (const auto named = by_name.find(lasting_name(before.name)); named != by_name.end()) {
      const Input* now = named->second;
      rereads.push_back(
          {&before, now, now->extends(before.size, before.fingerprint) ? grown : changed});
    }
  }
  return rereads;
}

std::string name_in_refusal(const Reread& reread) {
  const auto& [before, now, how] = reread;
  if (how == Reread::How::watched) {
    return message("{} (an earlier run watched `{}`)", now->name, before->name);
  }
  std::string name = now->name;
  if (before->name != now->name) name += message(" (as {})", before->name);
  if (how == Reread::How::grown) name += " (before it grew)";
  if (how == Reread::How::changed) name += " (before it changed)";
  return name;
}

[[noreturn]] void refuse(std::span<const Reread> rereads, const OccupiedTarget& target,
                         const SinkContext& run) {
  const Reread& worst = *std::ranges::min_element(
      rereads, {}, [](const Reread& each) { return std::pair(each.before->whole, each.how); });
  std::set<const Input*> inputs;
  for (const Reread& each : rereads) inputs.insert(each.now);

  std::string text = message("`{}` appends to {}, which {} rows from {}", run.step, target.name,
                             worst.how == Reread::How::watched ? "may have" : "already has",
                             name_in_refusal(worst));
  if (inputs.size() > 1) text += message(" and {} more", inputs.size() - 1);
  text += message(", so this run {} double them. ", worst.is_certain() ? "would" : "could");
  if (!worst.before->whole) {
    text +=
        "The run that wrote them did not finish, so it may not have read all. To finish it, run "
        "it as it began, without --fresh: the same pipeline and variables and, unless it watches, "
        "the same files, with newer ones moved aside. ";
  }
  text += message("{} `write_disposition: WRITE_TRUNCATE` to replace everything, {}{}.",
                  worst.before->whole ? "Set" : "Or set",
                  worst.before->whole ? "read only new files, " : "", target.choices);
  if (std::ranges::none_of(rereads, &Reread::is_certain)) {
    text +=
        " If all its records are new, as in a new export under an old name, give the source "
        "`assume_new: true`.";
  }
  throw PipelineError(text);
}

/// A replay would remove the rows of an input that it does not read, and write none in their place.
void require_all_read_again(const OccupiedTarget& target, const SinkContext& run) {
  std::set<const TakenInput*> read_again;
  for (const Reread& each : find_rereads(target.taken, run)) read_again.insert(each.before);
  // Watched files are rotated, so their names say little. The replay counts their records.
  std::set<std::string> watchers;
  for (const TakenInput& before : target.taken) {
    if (before.fingerprint == kWatchedPath) watchers.insert(before.run_id);
  }
  for (const TakenInput& before : target.taken) {
    const auto is_its_archive = [&](const Input& now) {
      return now.name == before.name && now.size == 0;
    };
    if (before.run_id == run.run_id || read_again.contains(&before) ||
        watchers.contains(before.run_id) || std::ranges::any_of(run.inputs, is_its_archive)) {
      continue;
    }
    throw PipelineError(
        message("{} has rows from {}, which this replay would not read, and so would lose. Give "
                "the source a `path` that covers every file that has been loaded.",
                target.name, before.name));
  }
}

/// A replay of a range would record a new input as taken, and write only some of its rows.
void require_nothing_new(const OccupiedTarget& target, const SinkContext& run) {
  // The replay counts the records of watched files.
  if (watches_files(run)) return;
  std::set<std::string_view> loaded;
  for (const Reread& each : find_rereads(target.taken, run)) {
    if (each.how != Reread::How::grown) loaded.insert(each.now->fingerprint);
  }
  for (const Input& input : run.inputs) {
    if (input.size == 0 || loaded.contains(input.fingerprint)) continue;
    throw PipelineError(
        message("{} has records that {} has not had, and this replay would leave some of their "
                "rows unwritten. Load them first, or leave out --from and --to.",
                input.name, target.name));
  }
}

}  // namespace

std::vector<TakenInput> inputs_taken_by(const SinkContext& run) {
  std::vector<TakenInput> taken;
  for (const Input& input : run.inputs) {
    if (input.size == 0 && input.fingerprint != kWatchedPath) continue;
    taken.push_back({run.run_id, input.name, input.size, input.fingerprint, /*whole=*/false});
  }
  return taken;
}

std::vector<StaleLetters> find_stale_letters(std::span<const TakenInput> taken,
                                             const SinkContext& run) {
  std::map<std::string, std::vector<std::string>> sources_by_run;
  for (const Reread& each : find_rereads(taken, run)) {
    if (each.is_certain() && are_runs_of_one_job(each.before->run_id, run.run_id)) {
      sources_by_run[each.before->run_id].push_back(each.before->name);
    }
  }
  std::vector<StaleLetters> stale;
  stale.reserve(sources_by_run.size());
  for (const auto& [run_id, sources] : sources_by_run) {
    const auto all = std::ranges::count(taken, run_id, &TakenInput::run_id);
    stale.push_back({run_id, sources, std::ssize(sources) == all});
  }
  return stale;
}

void check_rerun(const OccupiedTarget& target, const SinkContext& run) {
  if (run.dead_letters || target.disposition == WriteDisposition::truncate) return;
  if (target.disposition == WriteDisposition::rewrite) {
    require_all_read_again(target, run);
    if (target.is_ranged) require_nothing_new(target, run);
    return;
  }
  if (target.disposition == WriteDisposition::empty) {
    throw PipelineError(
        message("`{}` has `write_disposition: WRITE_EMPTY`, but {} has rows. Use WRITE_APPEND to "
                "keep them, or WRITE_TRUNCATE to replace them.",
                run.step, target.name));
  }
  if (target.has_key) return;
  const std::vector<Reread> rereads = find_rereads(target.taken, run);
  if (!rereads.empty()) refuse(rereads, target, run);
  if (inputs_taken_by(run).empty() || watches_files(run)) {
    notice(
        message("This is a new run, and {} already has rows. `{}` cannot tell whether a stream "
                "or a pipe has been read before, so it appends all that comes.",
                target.name, run.step));
  }
}

void check_progress(std::string_view target, Epoch recorded, const SinkContext& run) {
  if (recorded < run.committed) {
    throw PipelineError(disagreement(
        target, message("it lacks rows that `{}` committed, so it has been deleted, replaced or "
                        "restored",
                        run.step)));
  }
  if (recorded >= run.next_epoch) {
    throw PipelineError(disagreement(
        target, message("it has rows from `{}` that are newer than the state", run.step)));
  }
}

std::string disagreement(std::string_view target, std::string_view how) {
  return message(
      "{} disagrees with the job's state: {}. Put back the one that changed, or start a new run "
      "with --fresh.",
      target, how);
}

}  // namespace millrace
