#include "operators/stateful/entities.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array/array_nested.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.h"
#include "data/json_text.h"
#include "data/row_codec.h"
#include "host/status.h"
#include "operators/deduplicate/identity.h"
#include "operators/stateful/keying.h"
#include "state/bag.h"

namespace millrace {
namespace {

/// Bounds the memory of one call of the test.
constexpr std::size_t kEventsPerTest = 32768;

struct EntityPlan {
  Shape input;
  Keying keying;
  EntityOptions options;
  /// The key's columns, then those that tell its events apart.
  std::vector<int> identity;
  /// The columns that the user named as an event's id, if any.
  std::vector<int> id;
  SchemaPtr output;
};

struct Entity {
  Bag events;
  std::int64_t count = 0;
};

struct EntityCodec {
  void encode(const Entity& entity, ByteWriter& out) const {
    entity.events.encode(out);
    out.varint(entity.count);
  }
  void decode(ByteReader& in, Entity& entity) const {
    entity.events.decode(in);
    entity.count = in.varint();
  }
  std::size_t heap_bytes(const Entity& entity) const { return entity.events.heap_bytes(); }
};

/// An item of an entity's bag: the row, and all that its dead letter would need.
struct Event {
  Timestamp time;
  std::string_view row;
  /// Empty if the row has no origin.
  std::string_view source;
  Origin::Record record;

  void encode(ByteWriter& out) const {
    out.fixed(time);
    out.text(row);
    out.text(source);
    out.signed_varint(record.position);
    out.fixed(record.raw.data() != nullptr);
    if (record.raw.data() != nullptr) out.text(record.raw);
  }

  static Event decode(ByteReader& in) {
    Event event{in.fixed<Timestamp>(), in.text(), in.text(), {.position = in.signed_varint()}};
    if (in.fixed<bool>()) event.record.raw = in.text();
    return event;
  }
};

/// An entity's events in event order. Equal times keep the order of the source.
struct History {
  std::shared_ptr<std::string> storage = std::make_shared<std::string>();
  std::vector<Event> events;
};

/// An entity that has just taken an event.
struct Grown {
  Slot slot;
  Timestamp watermark;
  Timestamp latest;
};

class EntityBuilder final : public Operator {
 public:
  EntityBuilder(std::shared_ptr<const EntityPlan> plan, const Tables& tables)
      : plan_(std::move(plan)),
        test_(plan_->options.make_test()),
        entities_(tables("entities")),
        seen_(tables("seen")),
        bags_(tables("events"), BagStore::kChunkOfRows),
        rows_(plan_->input.schema) {}

  void process(int /*input*/, Batch whole, Output& out) override {
    const Batch batch = without_repeats(identifiable(std::move(whole), plan_->id, out), out);
    const std::vector<Slot> slots = entities_.locate(*batch.keys, batch.rows());
    const RowEncoder encoder(*batch.columns);
    // An entity is tested after each of its events, or the result would depend on where batches
    // end. So a wave takes one event from each, and they are tested together.
    for (const std::vector<std::uint32_t>& wave : in_waves(slots)) {
      for (const std::uint32_t index : wave) {
        const RowId row = batch.rows()[index];
        add(slots[index], batch, row, encoder, out);
        if (entities_.get(slots[index]).count >= plan_->options.min_events) {
          nominate(slots[index], batch.watermark(row));
        }
        if (rows_.size() >= std::int64_t{kEventsPerTest}) test_candidates(out);
      }
      test_candidates(out);
    }
  }

  Progress advance(Timestamp watermark, Output& out) override {
    for (std::int64_t work = 0; work < kTimersPerTurn; ++work) {
      if (const auto slot = entities_.pop_due(Domain::event_time, watermark)) {
        work += entities_.get(*slot).count;
        time_out(*slot, out);
      } else if (const auto forgotten = seen_.pop_due(Domain::event_time, watermark)) {
        seen_.erase(*forgotten);
      } else {
        return {watermark};
      }
    }
    return {std::min(watermark, kEndOfTime - Duration{1}), true};
  }

  void inspect(const std::function<void(const StateEntry&)>& visit) override {
    entities_.for_each([&](Key key, const Entity& entity, Due due, Tier tier) {
      append_rows(read(key.bytes, entity).events);
      const ColumnsPtr events = rows_.finish();
      std::string json = R"({"events":[)";
      for (RowId row = 0; row < events->num_rows(); ++row) {
        write_json_row(*events, row, json += row == 0 ? "" : ",");
      }
      visit({plan_->keying.to_json(key.values()), json + "]}", due, tier});
    });
  }

 private:
  Timestamp deadline(Timestamp event_time) const {
    const bool counts = plan_->options.timeout && plan_->input.has_event_time;
    return counts ? event_time + *plan_->options.timeout : kEndOfTime;
  }

  Batch without_repeats(const Batch& batch, Output& out) {
    const Batch identity = batch.project(plan_->identity);
    const RowEncoder encoder(*identity.columns);
    Keys keys;
    std::string key;
    for (const RowId row : batch.rows()) {
      key.assign(1, (*batch.keys)[row].bytes.front());
      encoder.encode(row, key);
      keys.push_back(Key::of(key));
    }
    const Rows every(std::from_range, std::views::iota(RowId{0}, static_cast<RowId>(keys.size())));
    Rows fresh;
    for (const auto [row, slot] : std::views::zip(batch.rows(), seen_.locate(keys, every))) {
      if (seen_.has(slot) && seen_.due(slot).event_time > batch.watermark(row)) continue;
      seen_.edit(slot);
      if (plan_->options.remember) {
        seen_.set_due(slot, {deadline(batch.event_time(row)) + *plan_->options.remember});
      }
      fresh.push_back(row);
    }
    out.verdicts().duplicate += batch.size() - std::ssize(fresh);
    return batch.select(std::move(fresh));
  }

  static std::vector<std::vector<std::uint32_t>> in_waves(const std::vector<Slot>& slots) {
    std::vector<std::vector<std::uint32_t>> waves;
    boost::unordered_flat_map<Slot, std::uint32_t> taken(slots.size());
    for (std::uint32_t index = 0; index < slots.size(); ++index) {
      const std::uint32_t wave = taken[slots[index]]++;
      if (wave == waves.size()) waves.emplace_back();
      waves[wave].push_back(index);
    }
    return waves;
  }

  void add(Slot slot, const Batch& batch, RowId row, const RowEncoder& encoder, Output& out) {
    // The row's own watermark decides, not the moment at which the engine calls advance().
    if (entities_.has(slot) && entities_.due(slot).event_time <= batch.watermark(row)) {
      time_out(slot, out);
    }
    row_.clear();
    encoder.encode(row, row_);
    Event event{.time = batch.event_time(row), .row = row_};
    if (batch.origin) {
      event.source = batch.origin->source;
      event.record = batch.origin->records[(*batch.records)[row]];
      event.record.position += batch.origin->first_position;
    }
    Entity& entity = entities_.edit(slot);
    ByteWriter writer(entity.events.tail);
    event.encode(writer);
    bags_.settle(entities_.key(slot), entity.events);
    out.verdicts().held += ++entity.count == 1;
    ++out.verdicts().accepted;
    entities_.set_due(slot, {std::min(entities_.due(slot).event_time, deadline(event.time))});
  }

  History read(std::string_view key, const Entity& entity) {
    History history;
    bags_.read(key, entity.events, [&](std::string_view run) { *history.storage += run; });
    for (ByteReader in(*history.storage); !in.done();) history.events.push_back(Event::decode(in));
    std::ranges::stable_sort(history.events, {}, &Event::time);
    return history;
  }

  void append_rows(std::span<const Event> events) {
    for (const Event& event : events) {
      ByteReader in(event.row);
      rows_.append(in);
    }
  }

  void nominate(Slot slot, Timestamp watermark) {
    const History history = read(entities_.key(slot), entities_.get(slot));
    append_rows(history.events);
    candidates_.bounds.push_back(rows_.size());
    grown_.push_back({slot, watermark, history.events.back().time});
  }

  void test_candidates(Output& out) {
    if (grown_.empty()) return;
    candidates_.events = rows_.finish();
    const std::vector<Completeness> answers = test_(candidates_);
    Rows complete;
    for (RowId index = 0; index < grown_.size(); ++index) {
      const Slot slot = grown_[index].slot;
      if (!answers[index]) {
        fail(slot, Failure::error, answers[index].error(), out);
      } else if (*answers[index]) {
        complete.push_back(index);
        erase(slot, out);
      } else if (entities_.get(slot).count >= plan_->options.max_events) {
        fail(slot, Failure::invalid,
             message("its entity was not complete at {} events. Raise `max_events` if it can be "
                     "larger",
                     plan_->options.max_events),
             out);
      }
    }
    if (!complete.empty()) out.emit(as_entities().take(complete));
    candidates_ = {};
    grown_.clear();
  }

  /// A row for each candidate.
  Batch as_entities() const {
    const Rows firsts(candidates_.bounds.begin(), candidates_.bounds.end() - 1);
    arrow::ArrayVector columns;
    for (const int column : plan_->keying.columns) {
      columns.push_back(take(candidates_.events->column(column), firsts));
    }
    columns.push_back(std::make_shared<arrow::ListArray>(
        plan_->output->fields().back()->type(), firsts.size(),
        arrow::Buffer::FromVector(candidates_.bounds), must(candidates_.events->ToStructArray())));
    const auto times = [&](Timestamp Grown::* time) {
      return share(std::vector(std::from_range, grown_ | std::views::transform(time)));
    };
    return {.columns = arrow::RecordBatch::Make(plan_->output, std::ssize(firsts), columns),
            .event_times = plan_->input.has_event_time ? times(&Grown::latest) : nullptr,
            .watermarks = plan_->input.can_be_late ? times(&Grown::watermark) : nullptr};
  }

  void time_out(Slot slot, Output& out) {
    const std::int64_t count = entities_.get(slot).count;
    fail(slot, Failure::invalid,
         message("its entity timed out incomplete, with {} event{}", count, count == 1 ? "" : "s"),
         out);
  }

  void fail(Slot slot, Failure kind, const std::string& reason, Output& out) {
    const History history = read(entities_.key(slot), entities_.get(slot));
    const auto same_source = [](const Event& a, const Event& b) { return a.source == b.source; };
    RowDecoder rows(plan_->input.schema);
    // A batch has one origin.
    for (const auto events : history.events | std::views::chunk_by(same_source)) {
      Origin origin{.source = std::string(events.front().source), .storage = history.storage};
      std::vector<RecordId> records;
      std::vector<Rejection> rejections;
      for (const Event& event : events) {
        ByteReader in(event.row);
        rows.append(in);
        records.push_back(origin.records.size());
        rejections.push_back({records.back(), kind, reason});
        origin.records.push_back(event.record);
      }
      Batch failed{.columns = rows.finish()};
      if (!origin.source.empty()) {
        failed.records = share(std::move(records));
        failed.origin = std::make_shared<const Origin>(std::move(origin));
      }
      out.reject(failed, std::move(rejections));
    }
    out.verdicts().accepted -= std::ssize(history.events);
    erase(slot, out);
  }

  void erase(Slot slot, Output& out) {
    bags_.clear(entities_.key(slot), entities_.edit(slot).events);
    entities_.erase(slot);
    --out.verdicts().held;
  }

  std::shared_ptr<const EntityPlan> plan_;
  CompletenessTest test_;
  StateMap<Entity, EntityCodec> entities_;
  /// Every event's identity, which outlives its entity.
  StateMap<Nothing> seen_;
  BagStore bags_;

  std::string row_;
  /// The events of the candidates.
  RowDecoder rows_;
  Candidates candidates_;
  std::vector<Grown> grown_;
};

void check_limits(const Shape& input, const EntityOptions& options) {
  if (options.key.empty()) throw PipelineError("an entity needs a `key`.", "key");
  if (std::ranges::contains(options.key, "events")) {
    throw PipelineError("the key's field `events` would clash with the list. Rename it.", "events");
  }
  if (options.min_events < 1 || options.min_events > options.max_events) {
    throw PipelineError(
        message("`min_events` must be from 1 to `max_events`, which is {}.", options.max_events),
        "min_events");
  }
  if (!options.timeout && !input.bounded) {
    throw PipelineError(
        "the input never ends, so an incomplete entity would wait for ever. Give a `timeout`.");
  }
  if (options.remember && !options.timeout) {
    throw PipelineError("`remember` counts from the `timeout`. Give both.", "remember");
  }
}

}  // namespace

Transform plan_entities(const Shape& input, EntityOptions options) {
  check_limits(input, options);
  const Keying keying(input, options.key);
  std::vector<std::string> identity = options.key;
  for (const std::string& field : options.id.empty() ? input.schema->field_names() : options.id) {
    if (!std::ranges::contains(identity, field)) identity.push_back(field);
  }
  arrow::FieldVector fields = keying.schema->fields();
  fields.push_back(arrow::field("events", arrow::list(arrow::struct_(input.schema->fields()))));
  Shape output = input.with_schema(arrow::schema(std::move(fields)));
  output.grouped = false;

  std::string layout = message("key {}; id {}; events {}", join(options.key), join(identity),
                               describe(*input.schema));
  const std::vector<int> id = field_indices(*input.schema, options.id);
  const auto plan = std::make_shared<const EntityPlan>(
      input, keying, std::move(options), field_indices(*input.schema, identity), id, output.schema);
  return {
      .outputs = {{"", std::move(output)}},
      .parallel = keying.parallel(),
      .keyed =
          [plan](const Tables& tables) { return std::make_unique<EntityBuilder>(plan, tables); },
      .state_layout = std::move(layout)};
}

}  // namespace millrace
