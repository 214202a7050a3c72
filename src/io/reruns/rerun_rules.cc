#include "io/reruns/rerun_rules.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "host/log.h"
#include "millrace/errors.h"

namespace millrace {

std::vector<TakenInput> inputs_taken_by(const SinkContext& run) {
  std::vector<TakenInput> taken;
  for (const Input& input : run.inputs) {
    if (input.size > 0) taken.push_back({run.run_id, input.name, input.size, input.fingerprint});
  }
  return taken;
}

std::vector<Reread> find_rereads(std::span<const TakenInput> taken, const SinkContext& run) {
  std::map<std::pair<std::int64_t, std::string_view>, const Input*> by_content;
  std::map<std::string_view, const Input*> by_name;
  for (const Input& input : run.inputs) {
    by_content[{input.size, input.fingerprint}] = by_name[input.name] = &input;
  }
  std::vector<Reread> rereads;
  for (const TakenInput& before : taken) {
    if (before.run_id == run.run_id) continue;
    if (const auto same = by_content.find({before.size, before.fingerprint});
        same != by_content.end()) {
      rereads.push_back({&before, same->second});
    } else if (const auto named = by_name.find(before.name); named != by_name.end()) {
      // Only under its own name: every CSV file begins with one that held nothing but the header.
      const Input& now = *named->second;
      if (now.extends && now.extends(before.size, before.fingerprint)) {
        rereads.push_back({&before, &now});
      }
    }
  }
  return rereads;
}

bool rereads_all_of(std::string_view run_id, std::span<const TakenInput> taken,
                    std::span<const Reread> rereads) {
  const auto reread = std::ranges::count_if(
      rereads, [&](const Reread& each) { return each.before->run_id == run_id; });
  return reread > 0 && reread == std::ranges::count(taken, run_id, &TakenInput::run_id);
}

void check_rerun(const OccupiedTarget& target, const SinkContext& run) {
  if (run.dead_letters || target.disposition == WriteDisposition::truncate) return;
  if (target.disposition == WriteDisposition::empty) {
    throw PipelineError(
        message("`{}` has `write_disposition: WRITE_EMPTY`, but {} has rows. Use WRITE_APPEND to "
                "keep them, or WRITE_TRUNCATE to replace them.",
                run.step, target.name));
  }
  if (target.has_key) return;
  if (run.inputs.empty()) {
    notice(
        message("This is a new run, and {} already has rows. `{}` cannot tell whether a stream "
                "has been read before, so it appends all that comes.",
                target.name, run.step));
  }
  const std::vector<Reread> rereads = find_rereads(target.taken, run);
  if (rereads.empty()) return;

  const auto& [before, now] = rereads.front();
  std::string which = now->name;
  if (before->name != now->name) which += message(" (as {})", before->name);
  if (before->size != now->size) which += " (before it grew)";
  if (rereads.size() > 1) which += message(" and {} more", rereads.size() - 1);
  throw PipelineError(message(
      "`{}` appends to {}, which already has rows from {}, so this run would double them. Set "
      "`write_disposition: WRITE_TRUNCATE` to replace everything, read only new files, {}.",
      run.step, target.name, which, target.choices));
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
