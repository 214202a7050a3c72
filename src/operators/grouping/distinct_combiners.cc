#include "operators/grouping/distinct_combiners.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include <arrow/type_fwd.h>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hash.h"
#include "operators/grouping/value_combiner.h"

namespace millrace {
namespace {

void write_count(std::int64_t count, ByteWriter& out) {
  out.fixed(true);
  out.fixed(count);
}

class DistinctValues final : public Accumulator {
 public:
  static constexpr const char* kName = "distinct values";

  void add(const std::string& value, Timestamp /*time*/) { values_.insert(value); }
  void merge(const Accumulator& other) override {
    const auto& more = static_cast<const DistinctValues&>(other).values_;
    values_.insert(more.begin(), more.end());
  }
  void extract(ByteWriter& out) const override { write_count(std::ssize(values_), out); }
  void encode(ByteWriter& out) const override { encode_values(values_, out); }
  void decode(ByteReader& in) override { decode_values(in, values_); }
  std::size_t memory() const override { return sizeof *this + 2 * memory_of_values(values_); }

 private:
  boost::unordered_flat_set<std::string> values_;
};

/// Keeps the hashes themselves until they would take more room than the registers.
class HyperLogLog final : public Accumulator {
 public:
  static constexpr const char* kName = "hyperloglog 14";

  void add(const std::string& value, Timestamp /*time*/) { add_hash(hash_bytes(value)); }
  void merge(const Accumulator& other) override {
    const auto& sketch = static_cast<const HyperLogLog&>(other);
    for (const std::uint64_t hash : sketch.hashes_) add_hash(hash);
    if (sketch.registers_.empty()) return;
    use_registers();
    std::ranges::transform(registers_, sketch.registers_, registers_.begin(), std::ranges::max);
  }
  void extract(ByteWriter& out) const override {
    write_count(registers_.empty() ? std::ssize(hashes_) : std::llround(estimate()), out);
  }
  void encode(ByteWriter& out) const override {
    out.text(registers_);
    out.varint(hashes_.size());
    for (const std::uint64_t hash : hashes_) out.fixed(hash);
  }
  void decode(ByteReader& in) override {
    registers_ = in.text();
    for (auto left = in.varint(); left > 0; --left) hashes_.push_back(in.fixed<std::uint64_t>());
  }
  std::size_t memory() const override {
    return sizeof *this + registers_.size() + hashes_.capacity() * sizeof(std::uint64_t);
  }

 private:
  static constexpr int kIndexBits = 14;
  static constexpr std::size_t kRegisters = std::size_t{1} << kIndexBits;

  void add_hash(std::uint64_t hash) {
    if (!registers_.empty()) {
      char& rank = registers_[hash % kRegisters];
      rank = std::max(rank, static_cast<char>(std::countl_zero(hash | (kRegisters - 1)) + 1));
      return;
    }
    const auto place = std::ranges::lower_bound(hashes_, hash);
    if (place == hashes_.end() || *place != hash) hashes_.insert(place, hash);
    if (hashes_.size() * sizeof hash > kRegisters) use_registers();
  }

  void use_registers() {
    registers_.resize(kRegisters);
    for (const std::uint64_t hash : std::exchange(hashes_, {})) add_hash(hash);
  }

  /// Ertl's estimator, which weighs the empty registers by a series and so needs no bias tables.
  double estimate() const {
    constexpr auto kCount = static_cast<double>(kRegisters);
    double sum = 0;
    for (const char rank : registers_) sum += rank == 0 ? 0 : std::ldexp(1.0, -rank);
    double empty = static_cast<double>(std::ranges::count(registers_, 0)) / kCount;
    sum += kCount * empty;
    for (int term = 0; term < 64; ++term) {
      empty *= empty;
      sum += kCount * std::ldexp(empty, term);
    }
    return kCount * kCount / (2 * std::numbers::ln2 * sum);
  }

  /// Ascending.
  std::vector<std::uint64_t> hashes_;
  std::string registers_;
};

}  // namespace

std::shared_ptr<const Combiner> make_count_distinct() {
  return value_combiner(arrow::int64(), DistinctValues());
}

std::shared_ptr<const Combiner> make_approx_count_distinct() {
  return value_combiner(arrow::int64(), HyperLogLog());
}

}  // namespace millrace
