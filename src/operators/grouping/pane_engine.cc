#include "operators/grouping/pane_engine.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include "base/text.h"
#include "data/json_text.h"

namespace millrace {
namespace {

constexpr Duration kInstant{1};

/// One batch can open millions of sliding windows, so state must be able to move to disk within it.
std::int64_t most_rows_at_once(const Windowing& windowing) {
  constexpr std::int64_t kMostWindowsAtOnce = 200'000;
  if (windowing.kind != Windowing::Kind::sliding) return std::numeric_limits<std::int64_t>::max();
  return kMostWindowsAtOnce / (windowing.size / windowing.period + 1);
}

ColumnsPtr decode_row(const SchemaPtr& schema, std::string_view encoded) {
  RowDecoder decoder(schema);
  ByteReader in(encoded);
  decoder.append(in);
  return decoder.finish();
}

std::string json_of(const SchemaPtr& schema, std::string_view encoded) {
  std::string json;
  write_json_row(*decode_row(schema, encoded), 0, json);
  return json;
}

}  // namespace

PaneEngine::PaneEngine(std::shared_ptr<const GroupingPlan> plan, const Tables& tables,
                       std::size_t suffix_bytes)
    : plan_(std::move(plan)),
      suffix_bytes_(suffix_bytes),
      assigner_(plan_->windowing),
      bags_(tables("collected"), BagStore::kChunkOfRows),
      contents_(*plan_, &bags_),
      pane_function_(plan_->make_pane_function()),
      writer_(*plan_) {}

void PaneEngine::begin_call(Output& out) {
  out_ = &out;
  now_ = out.now();
  budget_ = kTimersPerTurn;
}

void PaneEngine::process(int input, Batch batch, Output& out) {
  if (const std::int64_t most = most_rows_at_once(plan_->windowing); batch.size() > most) {
    for (const auto piece : batch.rows() | std::views::chunk(most)) {
      process(input, batch.select({piece.begin(), piece.end()}), out);
      table().maintain(out.now());
    }
    return;
  }
  begin_call(out);
  input_ = input;
  batch_ = std::move(batch);
  route(batch_);
  add_queued();
  writer_.flush(out);
  reject_accepted(std::exchange(batch_, {}), std::exchange(rejections_, {}), out);
}

Progress PaneEngine::advance(Timestamp watermark, Output& out) {
  begin_call(out);
  watermark_ = watermark;
  const bool caught_up = attend_due(Domain::event_time, watermark);
  if (caught_up) settled_ = watermark;
  const bool finished = caught_up && attend_due(Domain::processing_time, now_);
  writer_.flush(out);
  // A window that is still to fire has its end, and so its rows' event time, at its timer or later.
  const Timestamp held =
      caught_up ? watermark : std::min(watermark, table().next_due(Domain::event_time)) - kInstant;
  reported_ = std::max(reported_, held);
  return {reported_, !finished};
}

bool PaneEngine::attend_due(Domain domain, Timestamp limit) {
  StateTable& entries = table();
  while (spend(1)) {
    const std::optional<Slot> slot = entries.pop_due(domain, limit);
    if (!slot) return true;
    attend(*slot);
  }
  return false;
}

void PaneEngine::open(Group& group, std::string_view key, Window window) {
  contents_.open(group, key, window);
  ++out_->verdicts().held;
}

void PaneEngine::add_queued() {
  if (queued_rows_.empty()) return;
  const int last = batch_.columns->num_columns() - 1;
  if (last < 0 ||
      !batch_.columns->schema()->field(last)->Equals(combined_field(), /*check_metadata=*/true)) {
    contents_.add(input_, batch_, queued_rows_, queued_groups_, rejections_);
  } else {
    const arrow::BinaryArray combined(batch_.columns->column_data(last));
    for (std::size_t i = 0; i < queued_rows_.size(); ++i) {
      contents_.add_combined(combined.GetView(queued_rows_[i]), *queued_groups_[i]);
    }
  }
  queued_rows_.clear();
  queued_groups_.clear();
}

Due PaneEngine::notice(Group& group, std::string_view key) {
  const TriggerMachine& trigger = plan_->trigger;
  group.pending = true;
  trigger.on_row(group.words.data(), now_);
  if (trigger.counts_rows()) fire_if_ready(group, key);
  // If the watermark is past the end already, the group is woken when this round ends.
  if (!trigger.reads_clock()) return {group.window.end, kNever};
  return {group.window.end,
          trigger.next_deadline(group.words.data(), kBeginningOfTime).value_or(kNever)};
}

void PaneEngine::turn_away(RowId row, Window window) {
  rejections_.push_back(
      {row, Failure::late,
       message("the trigger of its window, {}, had finished. To keep firing, use `repeatedly`",
               format_window(window))});
}

std::optional<Due> PaneEngine::wake(Group& group, std::string_view key) {
  fire_if_ready(group, key);
  group.past_end = watermark_ >= group.window.end;
  const Timestamp expiry = assigner_.expiry(group.window.end);
  if (watermark_ >= expiry) {
    contents_.release(group);
    --out_->verdicts().held;
    return std::nullopt;
  }
  return Due{group.past_end ? expiry : group.window.end,
             plan_->trigger.next_deadline(group.words.data(), now_).value_or(kNever)};
}

void PaneEngine::fire_if_ready(Group& group, std::string_view key) {
  if (group.finished) return;
  const Timestamp end = group.window.end;
  const TriggerMachine::Moment moment{watermark_ >= end, now_};
  const bool expired = watermark_ >= assigner_.expiry(end);
  const bool fires = plan_->trigger.ready(group.words.data(), moment);
  if (!fires && !expired) return;

  group.finished = expired || plan_->trigger.fire(group.words.data(), moment);
  const Timing timing = !moment.past_end                    ? Timing::early
                        : group.past_end || settled_ >= end ? Timing::late
                                                            : Timing::on_time;
  // As in Beam, a trigger that fires on time gives a pane even if nothing is new.
  if (group.pending || (fires && timing == Timing::on_time) ||
      (group.finished && plan_->demands->last_pane)) {
    add_queued();
    emit(group, key, {.index = group.panes++, .timing = timing, .is_last = group.finished});
  }
  group.pending = false;
  if (!expired && (group.finished || plan_->windowing.discards)) contents_.clear(group);
}

void PaneEngine::read_pane(const Group& group, std::string_view /*key*/) { contents_.read(group); }

void PaneEngine::emit(Group& group, std::string_view key, Pane pane) {
  // The watermark as it would be had it stopped just short of this pane's timer. Unlike the one
  // that advance() reports, it does not depend on how the work fell into shards and turns.
  const Timestamp timer = group.past_end ? assigner_.expiry(group.window.end) : group.window.end;
  const Timestamp stamp = std::max(settled_, std::min(watermark_, timer - kInstant));
  const bool retracts = plan_->retracts || plan_->demands->superseded_rows;
  if (retracts && group.extras) retract(group, stamp);

  read_pane(group, key);
  pane_rows_.clear();
  std::int64_t count = 0;
  try {
    count = pane_function_(key_fields(key), contents_, pane_rows_);
  } catch (const JobError&) {
    throw;
  } catch (const std::exception& error) {
    return reject_pane(group, key, error.what());
  }
  writer_.write(pane_rows_, count, {group.window, pane, stamp}, *out_);
  if (count > 1) spend(static_cast<int>(std::min<std::int64_t>(count - 1, kTimersPerTurn)));
  if (retracts && !pane.is_last) {
    if (!group.extras) group.extras = std::make_unique<Group::Extras>();
    group.extras->emitted.assign(1, {group.window, pane, count, pane_rows_});
  }
}

void PaneEngine::retract(Group& group, Timestamp stamp) {
  std::erase_if(group.extras->emitted, [&](Group::Emitted& emitted) {
    if (emitted.window == group.window && !plan_->rows_can_vanish) {
      // The new rows replace the old by themselves, unless a later step loses them.
      if (!plan_->demands->superseded_rows) return false;
      emitted.pane.retraction = Retraction::superseded;
    }
    emitted.pane.retracts = true;
    writer_.write(emitted.rows, emitted.count, {emitted.window, emitted.pane, stamp}, *out_);
    return true;
  });
}

void PaneEngine::reject_pane(const Group& group, std::string_view key, std::string_view reason) {
  const std::string whose =
      plan_->keys->num_fields() == 0 ? "" : message("key {} in ", key_json(key));
  reject_accepted(
      {.columns = decode_row(plan_->keys, key_fields(key))},
      {{0, Failure::error, message("{}window {}: {}", whose, format_window(group.window), reason)}},
      *out_);
}

std::string PaneEngine::key_json(std::string_view key) const {
  return json_of(plan_->keys, key_fields(key));
}

std::string PaneEngine::group_json(const Group& group, std::string_view noun) {
  std::string json = message(R"("{}":"{}","panes":{},"pending":{},"finished":{},)", noun,
                             format_window(group.window), group.panes,
                             group.pending ? "true" : "false", group.finished ? "true" : "false");
  contents_.read(group);
  try {
    std::string values;
    contents_.write_aggregates(values);
    json += R"("values":)" + json_of(plan_->results, values);
  } catch (const std::runtime_error& error) {
    write_json_string(error.what(), json += R"("error":)");
  }
  return "{" + json + "}";
}

void reject_accepted(const Batch& batch, std::vector<Rejection> rejections, Output& out) {
  if (rejections.empty()) return;
  std::ranges::stable_sort(rejections, {}, &Rejection::row);
  rejections.erase(std::ranges::unique(rejections, {}, &Rejection::row).begin(), rejections.end());
  out.verdicts().accepted -= std::ssize(rejections);
  out.reject(batch, std::move(rejections));
}

const std::shared_ptr<arrow::Field>& combined_field() {
  // No field of a user's has metadata, whatever its name.
  static const auto field =
      arrow::field("group", arrow::binary(), arrow::key_value_metadata({"combined"}, {"early"}));
  return field;
}

std::string format_window(Window window) {
  if (window == kGlobalWindow) return "global";
  return message("[{}, {})", format_timestamp(window.start), format_timestamp(window.end));
}

}  // namespace millrace
