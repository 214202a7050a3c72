#include "operators/grouping/ordered_combiners.h"

#include <algorithm>

#include <arrow/type_fwd.h>

#include "operators/grouping/value_combiner.h"
#include "operators/grouping/value_order.h"

namespace millrace {
namespace {

/// The first values in some order, as a heap with the last of them on top.
class FirstValues : public Accumulator {
 public:
  static constexpr const char* kName = "first values";

  FirstValues(ValueOrder order, std::size_t count) : order_(order), count_(count) {}

  void add(const std::string& value, Timestamp /*time*/ = {}) {
    if (heap_.size() == count_) {
      if (!order_(value, heap_.front())) return;
      std::ranges::pop_heap(heap_, order_);
      heap_.pop_back();
    }
    heap_.push_back(value);
    std::ranges::push_heap(heap_, order_);
  }
  void merge(const Accumulator& other) override {
    for (const std::string& value : static_cast<const FirstValues&>(other).heap_) add(value);
  }
  void extract(ByteWriter& out) const override {
    std::vector<std::string_view> sorted(heap_.begin(), heap_.end());
    std::ranges::sort(sorted, order_);
    write_list(sorted, out);
  }
  void encode(ByteWriter& out) const override { encode_values(heap_, out); }
  void decode(ByteReader& in) override { decode_values(in, heap_); }
  std::size_t memory() const override { return sizeof *this + memory_of_values(heap_); }

  const std::vector<std::string>& values() const { return heap_; }

 private:
  ValueOrder order_;
  std::size_t count_;
  std::vector<std::string> heap_;
};

class FirstValue final : public FirstValues {
 public:
  explicit FirstValue(ValueOrder order) : FirstValues(order, 1) {}

  void extract(ByteWriter& out) const override {
    values().empty() ? out.fixed(false) : out.raw(values().front());
  }
};

/// A value on level n stands for 2^n of the input. A full level is sorted, and every other value
/// moves up. It takes the odd and the even ones by turns, so that their errors cancel.
class Quantiles final : public Accumulator {
 public:
  static constexpr const char* kName = "halving levels of 1024";

  Quantiles(const arrow::DataType& type, int count)
      : order_{&type}, count_(count), least_({&type}), greatest_({&type, true}), levels_(1) {}

  void add(const std::string& value, Timestamp /*time*/) {
    least_.add(value);
    greatest_.add(value);
    levels_.front().values.push_back(value);
    if (levels_.front().values.size() >= kLevelSize) compact();
  }
  void merge(const Accumulator& other) override {
    const auto& sketch = static_cast<const Quantiles&>(other);
    least_.merge(sketch.least_);
    greatest_.merge(sketch.greatest_);
    levels_.resize(std::max(levels_.size(), sketch.levels_.size()));
    for (std::size_t level = 0; level < sketch.levels_.size(); ++level) {
      levels_[level].values.append_range(sketch.levels_[level].values);
    }
    compact();
  }
  void extract(ByteWriter& out) const override {
    std::vector<std::pair<std::string_view, std::int64_t>> weighted;
    std::int64_t total = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      for (const std::string& value : levels_[level].values) {
        total += weighted.emplace_back(value, std::int64_t{1} << level).second;
      }
    }
    if (total == 0) return out.fixed(false);
    std::ranges::sort(weighted, order_, [](const auto& entry) { return entry.first; });

    std::vector<std::string_view> quantiles{least_.values().front()};
    auto next = weighted.begin();
    std::int64_t passed = 0;
    for (int quantile = 1; quantile < count_ - 1; ++quantile) {
      const std::int64_t rank = (total - 1) * quantile / (count_ - 1);
      while (passed + next->second <= rank) passed += next++->second;
      quantiles.push_back(next->first);
    }
    quantiles.emplace_back(greatest_.values().front());
    write_list(quantiles, out);
  }
  void encode(ByteWriter& out) const override {
    least_.encode(out);
    greatest_.encode(out);
    out.varint(levels_.size());
    for (const Level& level : levels_) {
      out.fixed(level.takes_odd);
      encode_values(level.values, out);
    }
  }
  void decode(ByteReader& in) override {
    least_.decode(in);
    greatest_.decode(in);
    levels_.resize(in.varint());
    for (Level& level : levels_) {
      level.takes_odd = in.fixed<bool>();
      decode_values(in, level.values);
    }
  }
  std::size_t memory() const override {
    std::size_t bytes = sizeof *this;
    for (const Level& level : levels_) bytes += memory_of_values(level.values);
    return bytes;
  }

 private:
  static constexpr std::size_t kLevelSize = 1024;

  struct Level {
    std::vector<std::string> values;
    bool takes_odd = false;
  };

  void compact() {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (levels_[level].values.size() < kLevelSize) continue;
      if (level + 1 == levels_.size()) levels_.emplace_back();
      auto& [values, takes_odd] = levels_[level];
      std::ranges::sort(values, order_);
      const std::size_t unpaired = values.size() % 2;
      for (std::size_t at = unpaired + (takes_odd ? 1 : 0); at < values.size(); at += 2) {
        levels_[level + 1].values.push_back(std::move(values[at]));
      }
      values.resize(unpaired);
      takes_odd = !takes_odd;
    }
  }

  ValueOrder order_;
  int count_;
  FirstValue least_;
  FirstValue greatest_;
  std::vector<Level> levels_;
};

class Latest final : public Accumulator {
 public:
  static constexpr const char* kName = "latest value";
  static constexpr bool kKeepsNulls = true;

  void add(const std::string& value, Timestamp time) {
    if (time < time_) return;
    value_ = value;
    time_ = time;
  }
  void merge(const Accumulator& other) override {
    const auto& latest = static_cast<const Latest&>(other);
    if (!latest.value_.empty()) add(latest.value_, latest.time_);
  }
  void extract(ByteWriter& out) const override {
    value_.empty() ? out.fixed(false) : out.raw(value_);
  }
  void encode(ByteWriter& out) const override {
    out.fixed(time_);
    out.text(value_);
  }
  void decode(ByteReader& in) override {
    time_ = in.fixed<Timestamp>();
    value_ = in.text();
  }
  std::size_t memory() const override { return sizeof *this + value_.size(); }

 private:
  Timestamp time_ = kBeginningOfTime;
  std::string value_;
};

}  // namespace

// Each result type holds `type`, which keeps it alive for the ValueOrder.

std::shared_ptr<const Combiner> make_extreme(const TypePtr& type, End end) {
  return value_combiner(type, FirstValue({type.get(), end == End::greatest}));
}

std::shared_ptr<const Combiner> make_extremes(const TypePtr& type, End end, int count) {
  return value_combiner(arrow::list(type), FirstValues({type.get(), end == End::greatest}, count));
}

std::shared_ptr<const Combiner> make_approx_quantiles(const TypePtr& type, int count) {
  return value_combiner(arrow::list(type), Quantiles(*type, count));
}

std::shared_ptr<const Combiner> make_latest(const TypePtr& type) {
  return value_combiner(type, Latest());
}

}  // namespace millrace
