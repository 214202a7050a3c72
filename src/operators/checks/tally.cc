#include "operators/checks/tally.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "data/keys.h"
#include "host/status.h"
#include "state/state_map.h"

namespace millrace {
namespace {

/// Every count is in this key group, so that one shard sees them all.
constexpr int kTallyGroup = 0;

std::string tally_key(std::size_t place) {
  std::string key(1, static_cast<char>(kTallyGroup));
  ByteWriter(key).varint(place);
  return key;
}

/// Turns each batch into a row for each count that it adds to.
class BatchCounter final : public Operator {
 public:
  explicit BatchCounter(Tally tally) : tally_(std::move(tally)) {}

  void process(int input, Batch batch, Output& out) override {
    Tally::Totals totals(tally_.size);
    tally_.count(input, batch, totals);
    out.verdicts().accepted += batch.size();

    arrow::Int64Builder amounts;
    auto keys = std::make_shared<Keys>();
    for (std::size_t place = 0; place < totals.size(); ++place) {
      if (totals[place] == 0) continue;
      must(amounts.Append(totals[place]));
      keys->push_back(Key::of(tally_key(place)));
    }
    const ArrayPtr column = must(amounts.Finish());
    const SchemaPtr schema = arrow::schema({arrow::field("amount", arrow::int64())});
    out.emit({.columns = arrow::RecordBatch::Make(schema, column->length(), {column}),
              .keys = std::move(keys)});
  }

 private:
  Tally tally_;
};

class TallyKeeper final : public Operator {
 public:
  TallyKeeper(const Tables& tables, Tally tally)
      : counts_(tables("counts")), tally_(std::move(tally)) {}

  void process(int /*input*/, Batch batch, Output& /*out*/) override {
    const auto& amounts = static_cast<const arrow::Int64Array&>(*batch.columns->column(0));
    for (const RowId row : batch.rows()) {
      counts_.edit(counts_.locate((*batch.keys)[row])) += amounts.Value(row);
    }
    grown_ = true;
  }

  Progress advance(Timestamp watermark, Output& /*out*/) override {
    const bool ended = watermark == kEndOfTime;
    if (counts_.home().groups.contains(kTallyGroup) && (std::exchange(grown_, false) || ended)) {
      Tally::Totals totals(tally_.size);
      for (std::size_t place = 0; place < totals.size(); ++place) {
        totals[place] = counts_.get(counts_.locate(Key::of(tally_key(place))));
      }
      tally_.judge(totals, ended);
    }
    return {watermark};
  }

  void inspect(const std::function<void(const StateEntry&)>& visit) override {
    counts_.for_each([&](Key key, std::int64_t count, Due due, Tier tier) {
      visit({R"({"counter":)" + std::to_string(ByteReader(key.values()).varint()) + "}",
             R"({"count":)" + std::to_string(count) + "}", due, tier});
    });
  }

 private:
  StateMap<std::int64_t> counts_;
  Tally tally_;
  bool grown_ = false;
};

}  // namespace

Transform plan_tally(const Tally& tally) {
  return {
      .parallel = [tally] { return std::make_unique<BatchCounter>(tally); },
      .keyed =
          [tally](const Tables& tables) { return std::make_unique<TallyKeeper>(tables, tally); },
      .state_layout = tally.layout};
}

}  // namespace millrace
