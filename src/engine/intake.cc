#include "engine/intake.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <arrow/record_batch.h>

#include "base/invariant.h"
#include "engine/step_output.h"
#include "engine/vitals.h"

namespace millrace {
namespace {

using Purpose = Round::Purpose;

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

Intake::Intake(const Graph& graph) : graph_(graph) {
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const auto* read = std::get_if<Step::Read>(&graph.steps()[id].work);
    if (read == nullptr) continue;
    Source& source = *read->source;
    std::optional<EventTimeReader> reader;
    std::optional<Duration> max_delay = read->event_time.max_delay;
    if (!read->event_time.field.empty()) {
      reader.emplace(*source.schema(), read->event_time);
      if (!source.bounded()) max_delay = max_delay.value_or(Duration{0});
    }
    feeds_.push_back({id, &source, std::move(reader), Watermarks(source.bounded(), max_delay)});
  }
}

void Intake::open(const Manifest& resumed, std::int64_t chunk_bytes) {
  is_open_ = true;
  for (Feed& feed : feeds_) {
    const auto stored = resumed.sources.find(graph_.steps()[feed.id].name);
    const bool known = stored != resumed.sources.end();
    if (known) feed.watermarks.restore(stored->second.watermarks);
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
        ready.emplace_back(feed.watermarks.of_partition(partition), feed.id, partition);
      }
    }
  }
  std::ranges::sort(ready);
  for (const auto& [watermark, id, partition] : ready) {
    const Stopwatch stopwatch(round.turns[id].busy);
    if (Chunk chunk = feed_of(id).source->read(partition)) {
      round.reading = {id, partition, std::move(chunk)};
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
    if (round.purpose == Purpose::read || round.purpose == Purpose::catch_up) {
      watermarks.observe(turn.backlog, round.now, round.purpose == Purpose::catch_up);
    }
    const bool dated_by_arrival =
        !feed.source->bounded() && !feed.event_time && !feed.source->has_event_times();
    if (dated_by_arrival) watermarks.raise(round.now);
    if (round.reading && round.reading->source == feed.id) {
      Decoded& decoded = round.reading->decoded;
      if (dated_by_arrival)
        decoded.event_times.assign(decoded.records.size(), watermarks.of_source());
      stamp_rows(feed, round);
    }
    if (round.purpose == Purpose::end || turn.backlog.finished) watermarks.raise(kEndOfTime);
    if (round.purpose == Purpose::checkpoint) turn.watermarks = watermarks.snapshot();
    turn.yield.progress = {watermarks.of_source()};
  }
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

  Batch batch{.columns = std::move(decoded.columns),
              .records = share(std::move(decoded.records)),
              .origin = std::make_shared<const Origin>(std::move(decoded.origin))};
  if (step.outputs[0].shape.can_be_late) {
    batch.watermarks =
        share(feed.watermarks.pass(reading.partition, decoded.event_times, round.now));
  }
  if (!decoded.event_times.empty()) batch.event_times = share(std::move(decoded.event_times));

  StepOutput out(step, yield, round.now);
  Batch dated = without(batch, reading.undated);
  out.verdicts().accepted = dated.size();
  out.emit(std::move(dated));
  out.reject(batch, std::move(reading.undated));
  reject_records(batch.origin, std::move(decoded.failures), out);
}

}  // namespace millrace
