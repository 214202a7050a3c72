#include "operators/deduplicate/deduplicate.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "data/row_codec.h"
#include "millrace/errors.h"
#include "operators/deduplicate/identity.h"
#include "state/state_map.h"

namespace millrace {
namespace {

class Identify final : public Operator {
 public:
  explicit Identify(std::vector<int> key) : key_(std::move(key)) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    out.emit(keyed_by(identifiable(std::move(batch), key_, out), key_));
  }

 private:
  std::vector<int> key_;
};

/// An entry has no value. Its timer is when it is forgotten.
class Remember final : public Operator {
 public:
  Remember(const Tables& tables, SchemaPtr key, std::optional<Duration> within)
      : seen_(tables("seen")), key_(std::move(key)), within_(within) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    const std::span<const RowId> rows = batch.rows();
    const std::vector<Slot> slots = seen_.locate(*batch.keys, rows);
    Rows passed;
    passed.reserve(rows.size());
    std::int64_t added = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool known = seen_.has(slots[i]);
      if (within_ ? renew(slots[i], known, batch, rows[i]) : !known) {
        seen_.edit(slots[i]);
        passed.push_back(rows[i]);
        added += known ? 0 : 1;
      }
    }
    out.verdicts().held += added;
    out.verdicts().accepted += std::ssize(passed);
    out.verdicts().duplicate += std::ssize(rows) - std::ssize(passed);
    batch.keys = nullptr;
    out.emit(batch.select(std::move(passed)));
  }

  Progress advance(Timestamp watermark, Output& out) override {
    // The job is over, and its state goes as a whole.
    if (watermark == kEndOfTime) return {watermark};
    for (int forgotten = 0; forgotten < kTimersPerTurn; ++forgotten) {
      const std::optional<Slot> slot = seen_.pop_due(Domain::event_time, watermark);
      if (!slot) return {watermark};
      seen_.erase(*slot);
      --out.verdicts().held;
    }
    return {.watermark = watermark, .unfinished = true};
  }

  void inspect(const std::function<void(const StateEntry&)>& visit) override {
    RowDecoder decoder(key_);
    seen_.for_each([&](Key key, Nothing, Due due, Tier tier) {
      ByteReader in(key.values());
      decoder.append(in);
      StateEntry entry{.state_json = R"({"seen":true})", .due = due, .tier = tier};
      write_json_row(*decoder.finish(), 0, entry.key_json);
      visit(entry);
    });
  }

 private:
  /// Starts the key's period afresh, unless the row falls in the current one.
  bool renew(Slot slot, bool known, const Batch& batch, RowId row) {
    const Timestamp dated = std::max(batch.event_time(row), batch.watermark(row));
    if (known && dated < seen_.due(slot).event_time) return false;
    seen_.set_due(slot, {.event_time = dated + within_.value_or(Duration{})});
    return true;
  }

  StateMap<Nothing> seen_;
  SchemaPtr key_;
  std::optional<Duration> within_;
};

void check_input(const Shape& input, const std::vector<std::string>& key,
                 std::optional<Duration> within) {
  if (key.empty()) throw PipelineError("`key` is empty. Name the fields that identify a row.");
  if (within && *within <= Duration{0}) {
    throw PipelineError("`within` must be longer than zero.", "within");
  }
  if (within && !input.has_event_time) {
    throw PipelineError(
        "`within` counts in event time, and these rows have none. Give their source an "
        "`event_time`, or leave `within` out to remember each key for good.",
        "within");
  }
  if (input.is_revised()) {
    throw PipelineError(
        "an earlier step corrects its rows, and the corrections would be dropped as duplicates. "
        "Deduplicate before grouping.");
  }
}

}  // namespace

Transform plan_deduplicate(const Shape& input, const std::vector<std::string>& key,
                           std::optional<Duration> within) {
  check_input(input, key, within);
  const std::vector<int> columns = field_indices(*input.schema, key);
  arrow::FieldVector fields;
  for (const int column : columns) fields.push_back(input.schema->field(column));
  const SchemaPtr key_schema = arrow::schema(std::move(fields));
  return {.outputs = {{.shape = input}},
          .parallel = [columns] { return std::make_unique<Identify>(columns); },
          .keyed =
              [key_schema, within](const Tables& tables) {
                return std::make_unique<Remember>(tables, key_schema, within);
              },
          .state_layout = message("key {}; {}", describe(*key_schema),
                                  within ? "within " + format_duration(*within) : "for good")};
}

}  // namespace millrace
