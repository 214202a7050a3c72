#include "tests/simulator/event_source.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/record_batch.h>

#include "host/status.h"
#include "millrace/bytes.h"

namespace millrace::simulator {
namespace {

SchemaPtr event_schema() {
  return arrow::schema({{"id", arrow::int64()},
                        {"key", arrow::int64()},
                        {"value", arrow::int64()},
                        {"time", timestamp_type()}});
}

Decoded decode(std::span<const Event> events) {
  arrow::Int64Builder ids;
  arrow::Int64Builder keys;
  arrow::Int64Builder values;
  arrow::TimestampBuilder times(timestamp_type(), arrow::default_memory_pool());
  const auto raw = std::make_shared<std::vector<std::string>>(events.size());
  Decoded decoded{.origin = {.source = "events", .storage = raw}, .extent = std::ssize(events)};
  for (RecordId record = 0; record < events.size(); ++record) {
    const Event& event = events[record];
    (*raw)[record] = std::to_string(event.value);
    decoded.origin.records.push_back({(*raw)[record], record + 1});
    if (event.malformed) {
      decoded.failures.push_back({record, Failure::malformed, "it is broken"});
      continue;
    }
    decoded.records.push_back(record);
    must(ids.Append(event.id));
    must(keys.AppendOrNull(event.key));
    must(values.Append(event.value));
    must(times.Append(event.time.time_since_epoch().count()));
  }
  decoded.columns = arrow::RecordBatch::Make(
      event_schema(), std::ssize(decoded.records),
      {must(ids.Finish()), must(keys.Finish()), must(values.Finish()), must(times.Finish())});
  return decoded;
}

class EventSource final : public Source {
 public:
  EventSource(const Feed& feed, bool bounded, Dice& dice)
      : feed_(feed), bounded_(bounded), dice_(dice), positions_(feed.size()) {}

  SchemaPtr schema() const override { return event_schema(); }
  bool bounded() const override { return bounded_; }

  void open(const SourceContext& context) override {
    largest_chunk_ = context.chunk_bytes;
    ByteReader in(context.snapshot);
    for (std::size_t& position : positions_) position = in.done() ? 0 : in.varint();
  }

  Backlog poll(Timestamp /*now*/) override {
    Backlog backlog;
    for (PartitionId partition = 0; partition < feed_.size(); ++partition) {
      if (positions_[partition] < feed_[partition].size()) backlog.ready.push_back(partition);
    }
    backlog.finished = backlog.ready.empty();
    return backlog;
  }

  Chunk read(PartitionId partition) override {
    if (dice_.one_in(10)) return nullptr;
    const auto rest = std::span(feed_[partition]).subspan(positions_[partition]);
    const auto events = rest.first(std::min(dice_.between(1, largest_chunk_), std::ssize(rest)));
    positions_[partition] += events.size();
    return [events] { return decode(events); };
  }

  std::string snapshot() override {
    std::string bytes;
    for (const std::size_t position : positions_) ByteWriter(bytes).varint(position);
    return bytes;
  }

 private:
  const Feed& feed_;
  bool bounded_;
  Dice& dice_;
  std::vector<std::size_t> positions_;
  std::int64_t largest_chunk_ = 1;
};

}  // namespace

std::unique_ptr<Source> make_event_source(const Feed& feed, bool bounded, Dice& dice) {
  return std::make_unique<EventSource>(feed, bounded, dice);
}

}  // namespace millrace::simulator
