#include "replay/rebuild.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "engine/watermarks.h"
#include "graph/file_watcher.h"
#include "graph/step_facts.h"
#include "io/archive/playback.h"
#include "io/messages/transient_source.h"

namespace millrace {
namespace {

Timestamp watermark_in(const Manifest& manifest, const std::string& source) {
  const auto found = manifest.sources.find(source);
  Watermarks watermarks(/*bounded=*/false, std::nullopt);
  if (found != manifest.sources.end()) watermarks.restore(found->second.watermarks);
  return watermarks.of_source();
}

std::int64_t taken_in(const Ledger& ledger, const std::string& step) {
  const auto line = std::ranges::find(ledger.lines, step, &Ledger::Line::step);
  return line == ledger.lines.end() ? 0 : line->account.in;
}

}  // namespace

Rebuild::Rebuild(Graph& graph, RebuildOptions options, Manifest stored)
    : graph_(graph),
      options_(std::move(options)),
      stored_(std::move(stored)),
      bounded_(graph.bounded()),
      widened_(options_.range) {
  for (const auto& [name, source] : stored_.sources) {
    if (graph.has_step(name)) continue;
    throw PipelineError(message(
        "the job has read from `{}`, which has been removed or renamed, so a replay would lose its "
        "rows. Put it back.",
        name));
  }
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    if (source_as<TransientSource>(graph.steps()[id]) != nullptr) {
      play_back(graph, id);
    } else if (is_source(graph.steps()[id])) {
      unarchived_.push_back(id);
      check_files(id);
    }
  }
  if (stored_.epoch == 0 && !bounded_ && first_arrival_ == kEndOfTime) {
    throw PipelineError("the job has not run yet, so there is nothing to replay. Check --state.");
  }
  plan_targets();
  if (has_range()) plan_range();
  if (gone_until_) check_reach();
}

void Rebuild::play_back(Graph& graph, StepId source) {
  const std::string& name = graph.steps()[source].name;
  const auto found = stored_.sources.find(name);
  const Manifest::SourceRecord* live = found == stored_.sources.end() ? nullptr : &found->second;
  auto [files, recording, gone_until] = choose_files({options_.archive, name}, live, options_.runs);
  recordings_[name] = recording.bytes();
  gone_until_ = std::max(gone_until_, gone_until);
  if (!files.empty())
    first_arrival_ = std::min(first_arrival_, first_messages_in(files.front()).arrival);

  Tape tape{.files = std::move(files)};
  if (live != nullptr) {
    tape.position = live->position;
    const bool goes_on = !bounded_ && !ends_job() && watermark_in(stored_, name) != kEndOfTime;
    if (goes_on) tape.since = recording.next;
  } else if (!ends_job()) {
    throw PipelineError(message("the job has not read from `{}`. Run it first.", name), name);
  }
  graph.source_of(source) = make_playback(std::move(graph.source_of(source)), std::move(tape));
}

// Counting records is not enough, since those of new files can make up the number.
void Rebuild::check_files(StepId source) const {
  const std::string& name = graph_.steps()[source].name;
  auto* watcher = source_as<FileWatcher>(graph_.steps()[source]);
  const auto live = stored_.sources.find(name);
  if (watcher == nullptr || stored_.bounded || live == stored_.sources.end() ||
      live->second.position.empty() || !live->second.recording.empty()) {
    return;
  }
  const std::optional<std::string> gone = watcher->file_gone_since(live->second.position);
  if (!gone) return;
  throw PipelineError(
      message("the job has read {}, which `{}` would not find now, so a replay would lose its "
              "rows. Put back the files that have gone, or widen the `path`.",
              *gone, name),
      name);
}

void Rebuild::plan_targets() {
  bool replaces_any = false;
  for (StepId id = 0; id < std::ssize(graph_.steps()); ++id) {
    const Step& step = graph_.steps()[id];
    if (!is_sink(step) || sink_as<Recorder>(step) != nullptr) continue;
    const bool holds_letters = std::ranges::all_of(step.inputs, [&](Stream input) {
      return graph_.steps()[input.step].error_port == input.port;
    });
    targets_[id] = {sink_as<RewritableSink>(step), holds_letters};
    replaces_any |= targets_[id].sink != nullptr && !is_letter_sink(step);
  }
  if (replaces_any) return;
  throw PipelineError(
      "no sink of this pipeline can take back what it has written, so a replay would only double "
      "it. Write to a table or to files.");
}

void Rebuild::plan_range() {
  for (const Step& step : graph_.steps()) {
    if (!is_source(step) || step.outputs[0].shape.has_event_time) {
      continue;
    }
    throw PipelineError(
        message("--from and --to go by event time, so `{}` needs an `event_time`.", step.name),
        step.name);
  }
  for (auto& [id, target] : targets_) {
    if (target.sink == nullptr) continue;
    const Step& step = graph_.steps()[id];
    if (target.holds_letters) {
      target.appends = is_letter_sink(step) && stored_.epoch > 0 && options_.runs != Runs::all &&
                       taken_in(stored_.ledger, step.name) == 0;
      continue;
    }
    const Window widened = target.range.emplace(graph_, id, options_.range, stored_).widened;
    widened_ = {std::min(widened_.start, widened.start), std::max(widened_.end, widened.end)};
  }
  // So that a table of events agrees with the tables that sum them up.
  for (auto& [id, target] : targets_) {
    if (target.range && !target.range->by_window) target.range->times = widened_;
  }
  const bool is_all_archived = unarchived_.empty() && first_arrival_ != kEndOfTime;
  letters_.emplace(widened_, is_all_archived ? first_arrival_ : kBeginningOfTime);

  Timestamp watermark = kEndOfTime;
  for (const auto& name : stored_.sources | std::views::keys) {
    watermark = std::min(watermark, watermark_in(stored_, name));
  }
  const Timestamp open_from = ends_job() ? kEndOfTime : first_open_time(graph_, watermark);
  const LetterStore* store = letter_store_of(graph_);
  if (store != nullptr && open_from != kEndOfTime) {
    open_windows_.emplace(open_from, *letters_, *store);
  }
}

void Rebuild::check_reach() const {
  Duration reach{};
  for (const auto& [id, target] : targets_) {
    if (target.range) reach = std::max(reach, target.range->reach);
    for (const Step* holder : holders_before(graph_, id)) {
      const Windowing::Kind kind = graph_.shape(holder->inputs.front()).windowing.kind;
      if (groups_by_window(*holder) && kind != Windowing::Kind::global) continue;
      throw PipelineError(
          message("the archive lacks its beginning, on which the state of `{}` depends, so no "
                  "replay can be right.",
                  holder->name),
          holder->name);
    }
  }
  const Timestamp earliest = std::chrono::ceil<std::chrono::seconds>(
      gone_until_.value_or(kBeginningOfTime) + kPlausibleSkew + reach);
  if (options_.range.start >= earliest) return;
  throw PipelineError(message(
      "the archive lacks what arrived before {}, so this would lose the rows of that time. "
      "Give a --from of {} or later.",
      format_timestamp(gone_until_.value_or(kBeginningOfTime)), format_timestamp(earliest)));
}

bool Rebuild::is_partial() const {
  return has_range() ||
         std::ranges::contains(targets_ | std::views::values, nullptr, &Target::sink);
}

Rewrite Rebuild::rewrite_of(const Target& target) const {
  if (target.range) return target.range->rewrite();
  return letters_ ? letters_->rewrite() : Rewrite{};
}

std::vector<std::string> Rebuild::remarks() const {
  std::vector<std::string> remarks;
  if (widened_ != options_.range) {
    const auto bound = [](std::string_view word, Timestamp time) {
      const bool is_open = time == kBeginningOfTime || time == kEndOfTime;
      return is_open ? "" : message(" {} {}", word, format_timestamp(time));
    };
    remarks.push_back(message("In whole windows, the range runs{}{}.",
                              bound("from", widened_.start), bound("to", widened_.end)));
  }
  for (const auto& [id, target] : targets_) {
    if (target.sink != nullptr) continue;
    remarks.push_back(message("`{}` cannot take back what it has sent, so it is sent nothing.",
                              graph_.steps()[id].name));
  }
  if (stored_.epoch == 0 && !bounded_) {
    remarks.emplace_back("The job has no state to carry on from, so every window will be closed.");
  }
  return remarks;
}

void Rebuild::begin(Manifest& run, const std::optional<Manifest>& stored) {
  if (stored && (stored->run_id != stored_.run_id || stored->epoch != stored_.epoch)) {
    throw JobError("the job ran while the replay was starting. Stop it, and replay again.");
  }
  run.bounded = bounded_;
  // The files of a checkpoint are named after its epoch, and the stored one's must last.
  run.epoch = stored_.epoch;
  for (const auto& [id, target] : targets_) {
    Manifest::SinkRecord& record = run.sinks.at(graph_.steps()[id].name);
    record.rewrites = target.sink != nullptr && !target.appends;
    if (record.rewrites) record.rewrite = rewrite_of(target);
  }
}

void Rebuild::note(const Batch& rows) {
  if (letters_) letters_->note(rows);
  if (open_windows_) open_windows_->note(rows);
}

// Or windows that the live job has closed would be sent again.
Timestamp Rebuild::least_watermark(StepId source) const {
  return is_partial() ? watermark_in(stored_, graph_.steps()[source].name) : kBeginningOfTime;
}

Batch Rebuild::confine(StepId sink, const Batch& rows) {
  const Target& target = targets_.at(sink);
  if (target.sink == nullptr) return rows.select({});
  if (target.range) return target.range->confine(rows);
  if (open_windows_ && sink + 1 == std::ssize(graph_.steps())) open_windows_->note_letters(rows);
  return letters_ ? letters_->confine(rows) : rows;
}

void Rebuild::approve(Manifest& checkpoint, bool has_read_all) {
  for (const auto& [name, recording] : recordings_) checkpoint.sources[name].recording = recording;
  if (std::exchange(is_approved_, true)) return;
  if (!has_read_all) throw JobError("the replay was stopped before its end, and changed nothing.");

  for (const StepId source : unarchived_) check_count(source, checkpoint.ledger);
  for (StepId id = 0; id < std::ssize(graph_.steps()) && !ends_job(); ++id) {
    if (checkpoint.ledger.lines[id].is_source) check_watermark(id, checkpoint);
  }
  if (open_windows_) open_windows_->check();
  for (const auto& [id, target] : targets_) {
    Manifest::SinkRecord& record = checkpoint.sinks.at(graph_.steps()[id].name);
    if (!target.holds_letters || target.sink == nullptr) continue;
    const bool is_store = is_letter_sink(graph_.steps()[id]);
    if (letters_) letters_->check(is_store ? letter_store_of(graph_) : nullptr);
    if (!record.rewrites) continue;
    record.rewrite = rewrite_of(target);
    target.sink->rewrite(record.rewrite);
  }
  if (options_.dry_run) throw DryRunEnded(checkpoint);
}

void Rebuild::check_count(StepId source, const Ledger& ledger) const {
  const Step& step = graph_.steps()[source];
  const std::int64_t before = taken_in(stored_.ledger, step.name);
  const std::int64_t now = taken_in(ledger, step.name);
  const bool was_stream = !step.outputs[0].shape.bounded || (bounded_ && !stored_.bounded);
  if (now < before && was_stream) {
    throw PipelineError(
        message("`{}` has {} records now, and the job has read {}, so a replay would lose rows. "
                "Put back the files that have gone.",
                step.name, format_count(now), format_count(before)),
        step.name);
  }
  if (now > before && is_partial() && !ends_job()) {
    throw PipelineError(
        message("`{}` has records that the job has not read, and this replay would leave some of "
                "their rows unwritten. Run the job with --catch-up first.",
                step.name),
        step.name);
  }
}

void Rebuild::check_watermark(StepId source, const Manifest& checkpoint) const {
  const std::string& name = graph_.steps()[source].name;
  const Timestamp before = watermark_in(stored_, name);
  if (watermark_in(checkpoint, name) <= before) return;
  const bool covers_the_rest = options_.range.start <= before && options_.range.end == kEndOfTime;
  for (const auto& [id, target] : targets_) {
    const bool gets_them = target.sink != nullptr && covers_the_rest;
    if (gets_them || target.holds_letters || holders_before(graph_, id).empty()) continue;
    throw PipelineError(
        message("the replay closes windows that the job still has open, and `{}` would never get "
                "their rows. Run the job with --catch-up first.",
                graph_.steps()[id].name));
  }
}

}  // namespace millrace
