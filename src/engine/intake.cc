#include "engine/intake.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <arrow/record_batch.h>

#include "base/invariant.h"
#include "engine/step_output.h"
#include "engine/vitals.h"

namespace millrace {

using Purpose = Round::Purpose;

namespace {

Batch without(const Batch& batch, const std::vector<Rejection>& rejections) {
  if (rejections.empty()) return batch;
  Rows kept;
  std::ranges::set_difference(batch.rows(), rejections | std::views::transform(&Rejection::row),
                              std::back_inserter(kept));
  return batch.select(std::move(kept));
}

/// Records that never became rows, as a batch with no columns.
void reject_records(const std::shared_ptr<const Origin>& origin, std::vector<Rejection> failures,
                    Output& out) {
  if (failures.empty()) return;
  std::vector<RecordId> records;
  records.reserve(failures.size());
  for (Rejection& failure : failures) records.push_back(std::exchange(failure.row, records.size()));
  const auto nothing =
      arrow::RecordBatch::Make(arrow::schema({}), std::ssize(records), arrow::ArrayVector{});
  out.reject({.columns = nothing, .records = share(std::move(records)), .origin = origin},
             std::move(failures));
}

}  // namespace

Intake::Intake(const Graph& graph, Replay* replay) : graph_(graph), replay_(replay) {
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const auto* read = std::get_if<Step::Read>(&graph.steps()[id].work);
    if (read == nullptr) continue;
    Source& source = *read->source;
    // A playback ends, but keeps time as the stream did that it stands for.
    const bool bounded = graph.shape({id}).bounded;
    std::optional<EventTimeReader> reader;
    std::optional<Duration> max_delay = read->event_time.max_delay;
    if (!read->event_time.field.empty()) {
      reader.emplace(*source.schema(), read->event_time);
      if (!bounded) max_delay = max_delay.value_or(Duration{0});
    }
    feeds_.push_back({id, &source, std::move(reader), Watermarks(bounded, max_delay)});
    feeds_.back().playback = dynamic_cast<const Playback*>(&source);
  }
}

void Intake::restore_watermarks(const Manifest& resumed) {
  for (Feed& feed : feeds_) {
    const auto stored = resumed.sources.find(graph_.steps()[feed.id].name);
    if (stored != resumed.sources.end()) feed.watermarks.restore(stored->second.watermarks);
  }
}

void Intake::open(const Manifest& resumed, std::int64_t chunk_bytes) {
  is_open_ = true;
  for (Feed& feed : feeds_) {
    const auto stored = resumed.sources.find(graph_.steps()[feed.id].name);
    const bool known = stored != resumed.sources.end();
    const bool is_archived = std::get<Step::Read>(graph_.steps()[feed.id].work).recorder != nullptr;
    if (known && is_archived && !stored->second.recording.empty()) {
      feed.recording = Recording::of(stored->second.recording);
    }
    feed.read_before = resumed.ledger.lines[feed.id].account.in;
    feed.source->open({.snapshot = known ? std::string_view(stored->second.position) : "",
                       .chunk_bytes = chunk_bytes});
  }
}

std::vector<Stage> Intake::stages() {
  return {{.ordered = true, .run = [this](Round& round, int, int) { read(round); }},
          {.ordered = false, .run = [this](Round& round, int, int) { decode(round); }},
          {.ordered = true, .run = [this](Round& round, int, int) { stamp(round); }}};
}

Intake::Feed& Intake::feed_of(StepId id) { return *std::ranges::find(feeds_, id, &Feed::id); }

void Intake::leave_out(StepId source) {
  feeds_.erase(std::ranges::find(feeds_, source, &Feed::id));
}

std::map<StepId, Arrival> Intake::take_arrivals() {
  std::map<StepId, Arrival> arrivals;
  for (Feed& feed : feeds_) {
    if (!feed.recording || feed.recording->next.spells.empty()) continue;
    arrivals[feed.id] = feed.recording->next;
    feed.recording->next.spells.clear();
  }
  return arrivals;
}

void Intake::acknowledge(StepId source, std::string_view snapshot) {
  feed_of(source).source->acknowledge(snapshot);
}

void Intake::read(Round& round) {
  if (!is_open_) return;
  for (Feed& feed : feeds_) {
    Turn& turn = round.turns[feed.id];
    const Stopwatch stopwatch(turn.busy);
    if (turn.acknowledged) acknowledge(feed.id, *turn.acknowledged);
    if (round.purpose == Purpose::read) turn.backlog = poll(feed, round);
    if (round.purpose == Purpose::checkpoint) turn.position = feed.source->snapshot();
  }
  if (round.purpose == Purpose::read) read_furthest_behind(round);
}

Backlog Intake::poll(Feed& feed, const Round& round) {
  if (round.draining && !feed.winds_down) feed.winds_down = feed.source->wind_down();
  return feed.winds_down == false ? Backlog{.finished = true} : feed.source->poll(round.now);
}

// Keeping partitions level lets the watermark move, and so keeps few windows open.
void Intake::read_furthest_behind(Round& round) {
  std::vector<std::tuple<Timestamp, StepId, PartitionId>> ready;
  {
    const std::scoped_lock lock(watermarks_mutex_);
    for (const Feed& feed : feeds_) {
      for (const PartitionId partition : round.turns[feed.id].backlog.ready) {
        ready.emplace_back(feed.playback != nullptr ? feed.playback->next().time
                                                    : feed.watermarks.of_partition(partition),
                           feed.id, partition);
      }
    }
  }
  std::ranges::sort(ready);
  for (const auto& [watermark, id, partition] : ready) {
    const Stopwatch stopwatch(round.turns[id].busy);
    const Feed& feed = feed_of(id);
    auto arrival = feed.playback != nullptr ? std::optional(feed.playback->next()) : std::nullopt;
    if (Chunk chunk = feed.source->read(partition)) {
      round.reading = {id, partition, std::move(chunk)};
      round.reading->arrival = std::move(arrival);
      return;
    }
  }
}

void Intake::decode(Round& round) {
  if (!round.reading) return;
  Round::Reading& reading = *round.reading;
  const Stopwatch stopwatch(round.turns[reading.source].busy);
  Decoded& decoded = reading.decoded = std::exchange(reading.chunk, nullptr)();
  invariant(std::ssize(decoded.records) == decoded.columns->num_rows(), "each row has a record");
  if (const auto& reader = feed_of(reading.source).event_time) {
    decoded.event_times = reader->read(*decoded.columns, reading.undated);
  }
}

void Intake::stamp(Round& round) {
  for (Feed& feed : feeds_) {
    Turn& turn = round.turns[feed.id];
    const Stopwatch stopwatch(turn.busy);
    turn.yield.batches.resize(graph_.steps()[feed.id].outputs.size());
    const std::scoped_lock lock(watermarks_mutex_);
    Watermarks& watermarks = feed.watermarks;
    pass_time(feed, round);
    if (round.reading && round.reading->source == feed.id) stamp_rows(feed, round);
    if (replay_ != nullptr && round.purpose == Purpose::catch_up) {
      watermarks.raise(replay_->least_watermark(feed.id));
    }
    if (round.purpose == Purpose::end || turn.backlog.finished) watermarks.raise(kEndOfTime);
    if (round.purpose == Purpose::checkpoint) {
      turn.watermarks = watermarks.snapshot();
      if (feed.recording) turn.recording = feed.recording->bytes();
    }
    turn.yield.progress = {watermarks.of_source()};
  }
}

void Intake::pass_time(Feed& feed, Round& round) const {
  const Step& step = graph_.steps()[feed.id];
  const bool has_chunk = round.reading && round.reading->source == feed.id;
  Timestamp now = round.now;
  if (feed.playback != nullptr) {
    if (!has_chunk || !round.reading->arrival) return;
    for (const Spell& spell : round.reading->arrival->spells) feed.watermarks.pass(spell);
    now = round.reading->arrival->time;
  } else {
    // An archive that is turned on in mid-run must show that it lacks the beginning.
    if (is_open_ && !feed.recording && std::get<Step::Read>(step.work).recorder != nullptr) {
      feed.recording = {.run = now, .sequence = feed.read_before};
    }
    if (round.purpose == Purpose::read || round.purpose == Purpose::catch_up) {
      const Spell& spell = feed.watermarks.observe(round.turns[feed.id].backlog, now,
                                                   round.purpose == Purpose::catch_up);
      if (feed.recording) feed.recording->next.add(spell);
    }
    if (feed.recording) feed.recording->next.time = now;
  }
  if (step.outputs[0].shape.bounded || feed.event_time || feed.source->has_event_times()) return;
  // It is dated by arrival.
  feed.watermarks.raise(now);
  if (!has_chunk) return;
  Decoded& decoded = round.reading->decoded;
  decoded.event_times.assign(decoded.records.size(), feed.watermarks.of_source());
}

void Intake::record(Feed& feed, Round& round) const {
  if (!feed.recording || !round.reading) return;
  const auto& read = std::get<Step::Read>(graph_.steps()[feed.id].work);
  Recording& recording = *feed.recording;
  recording.next.partition = round.reading->partition;
  ColumnsPtr rows = read.recorder->rows_of(round.reading->decoded, recording);
  if (rows->num_rows() == 0) return;
  recording.sequence += rows->num_rows();
  recording.next.spells.clear();
  round.turns[feed.id].yield.batches[read.raw_port].push_back({.columns = std::move(rows)});
}

void Intake::stamp_rows(Feed& feed, Round& round) {
  Round::Reading& reading = *round.reading;
  Decoded& decoded = reading.decoded;
  const Step& step = graph_.steps()[feed.id];
  Yield& yield = round.turns[feed.id].yield;
  yield.account.in = std::ssize(decoded.origin.records);
  yield.account.counts = std::move(decoded.counts);
  if (decoded.extent > 0) {
    decoded.origin.first_position =
        feed.watermarks.skip_lines(reading.partition, decoded.extent) + 1;
  }
  record(feed, round);

  Batch batch{.columns = std::move(decoded.columns),
              .records = share(std::move(decoded.records)),
              .origin = std::make_shared<const Origin>(std::move(decoded.origin))};
  if (step.outputs[0].shape.can_be_late) {
    const Timestamp arrival = reading.arrival ? reading.arrival->time : round.now;
    batch.watermarks = share(feed.watermarks.pass(reading.partition, decoded.event_times, arrival));
  }
  if (!decoded.event_times.empty()) batch.event_times = share(std::move(decoded.event_times));

  StepOutput out(step, yield, round.now);
  if (replay_ != nullptr) replay_->note(without(batch, reading.undated));
  release_records(batch, std::move(reading.undated), std::move(decoded.failures), out);
}

void release_records(const Batch& rows, std::vector<Rejection> undated,
                     std::vector<Rejection> failures, Output& out) {
  Batch dated = without(rows, undated);
  out.verdicts().accepted += dated.size();
  out.emit(std::move(dated));
  out.reject(rows, std::move(undated));
  reject_records(rows.origin, std::move(failures), out);
}

}  // namespace millrace
