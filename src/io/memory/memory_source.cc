#include "io/memory/memory_source.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "base/hash.h"
#include "base/invariant.h"
#include "base/text.h"
#include "data/json_text.h"
#include "data/row_codec.h"
#include "millrace/bytes.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr std::uint8_t kSnapshotVersion = 1;
constexpr std::int64_t kRowsPerChunk = 8192;

std::string snapshot_of(std::uint64_t position) {
  std::string bytes;
  ByteWriter out(bytes);
  out.fixed(kSnapshotVersion);
  out.varint(position);
  return bytes;
}

std::uint64_t position_in(std::string_view snapshot) {
  if (snapshot.empty()) return 0;
  ByteReader in(snapshot);
  if (in.fixed<std::uint8_t>() != kSnapshotVersion) {
    throw JobError("a source's position was stored by another version of Millrace");
  }
  return in.varint();
}

class CreateSource final : public Source {
 public:
  explicit CreateSource(ColumnsPtr rows) : rows_(std::move(rows)) {}

  SchemaPtr schema() const override { return rows_->schema(); }
  bool bounded() const override { return true; }

  std::vector<Input> inputs() override {
    if (rows_->num_rows() == 0) return {};
    std::string bytes;
    const RowEncoder encoder(*rows_);
    // A sum, since a query may give the same rows in another order.
    std::uint64_t sum = 0;
    for (RowId row = 0; row < rows_->num_rows(); ++row) {
      bytes.clear();
      encoder.encode(row, bytes);
      sum += hash_bytes(bytes);
    }
    return {
        {.name = "the elements of Create", .size = rows_->num_rows(), .fingerprint = to_hex(sum)}};
  }

  void open(const SourceContext& context) override { next_ = position_in(context.snapshot); }

  Backlog poll(Timestamp /*now*/) override {
    if (next_ >= rows_->num_rows()) return {.finished = true};
    return {.ready = {0}};
  }

  Chunk read(PartitionId /*partition*/) override {
    ColumnsPtr slice = rows_->Slice(next_, kRowsPerChunk);
    next_ += slice->num_rows();
    return chunk_of(std::move(slice), {}, "Create");
  }

  std::string snapshot() override { return snapshot_of(next_); }

 private:
  ColumnsPtr rows_;
  std::int64_t next_ = 0;
};

class ScriptedSource final : public Source {
 public:
  explicit ScriptedSource(Script script) : script_(std::move(script)) {}

  SchemaPtr schema() const override { return script_.schema; }
  bool bounded() const override { return false; }
  bool has_event_times() const override { return script_.has_event_times; }

  void open(const SourceContext& context) override {
    next_ = std::min(position_in(context.snapshot), script_.steps.size());
    watermark_ = kBeginningOfTime;
    for (const Script::Step& step : std::span(script_.steps).first(next_)) {
      if (const auto* advance = std::get_if<Script::AdvanceWatermark>(&step)) {
        watermark_ = advance->to;
      }
    }
  }

  // An advance is a poll of its own, after which read() has nothing. The partition stays ready
  // throughout, since an idle one would have its watermark moved by the clock.
  Backlog poll(Timestamp /*now*/) override {
    // A round reads the clock before it polls, so the new time needs a round of its own.
    if (std::exchange(clock_moved_, false)) return {.ready = {0}, .watermark = watermark_};
    if (next_ == script_.steps.size()) return {.finished = true, .watermark = watermark_};
    const Script::Step& step = script_.steps[next_];
    rows_are_due_ = std::holds_alternative<Script::AddRows>(step);
    if (const auto* watermark = std::get_if<Script::AdvanceWatermark>(&step)) {
      watermark_ = watermark->to;
    } else if (const auto* clock = std::get_if<Script::AdvanceProcessingTime>(&step)) {
      script_.advance_clock(clock->by);
      clock_moved_ = true;
    }
    if (!rows_are_due_) ++next_;
    return {.ready = {0}, .watermark = watermark_};
  }

  Chunk read(PartitionId /*partition*/) override {
    if (!std::exchange(rows_are_due_, false)) return nullptr;
    const auto& add = std::get<Script::AddRows>(script_.steps[next_++]);
    return chunk_of(add.rows, add.event_times, "TestStream");
  }

  std::string snapshot() override { return snapshot_of(next_); }

 private:
  Script script_;
  std::size_t next_ = 0;
  bool rows_are_due_ = false;
  bool clock_moved_ = false;
  Timestamp watermark_ = kBeginningOfTime;
};

}  // namespace

Chunk chunk_of(ColumnsPtr rows, std::vector<Timestamp> event_times, std::string source) {
  Decoded decoded{.columns = std::move(rows), .event_times = std::move(event_times)};
  decoded.extent = decoded.columns->num_rows();
  decoded.origin.source = std::move(source);
  for (RecordId record = 0; std::cmp_less(record, decoded.extent); ++record) {
    decoded.records.push_back(record);
    decoded.origin.records.push_back({.position = record});
  }
  return [ready = std::move(decoded)] mutable { return std::move(ready); };
}

std::unique_ptr<Source> make_create_source(ColumnsPtr rows) {
  return std::make_unique<CreateSource>(std::move(rows));
}

std::unique_ptr<Source> make_scripted_source(Script script) {
  Timestamp watermark = kBeginningOfTime;
  for (const Script::Step& step : script.steps) {
    if (const auto* add = std::get_if<Script::AddRows>(&step)) {
      invariant(
          std::ssize(add->event_times) == (script.has_event_times ? add->rows->num_rows() : 0),
          "a script has an event time for every row, or for none");
    } else if (const auto* advance = std::get_if<Script::AdvanceWatermark>(&step)) {
      if (advance->to < watermark) {
        throw PipelineError(message("the watermark cannot go back from {} to {}",
                                    format_timestamp(watermark), format_timestamp(advance->to)));
      }
      watermark = advance->to;
    } else if (std::get<Script::AdvanceProcessingTime>(step).by < Duration::zero()) {
      throw PipelineError("processing time cannot go back");
    }
  }
  return std::make_unique<ScriptedSource>(std::move(script));
}

}  // namespace millrace
