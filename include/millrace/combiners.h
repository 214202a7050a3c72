#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <type_traits>

namespace millrace {

/// Reduces many values to one, as Beam's CombineFn does. An Accumulator starts as `{}`, and is of
/// any type that Millrace can store. If add() throws, its element becomes a dead letter, and if
/// extract() does, the result. merge() must not throw. Mark add() `noexcept` to make it faster.
template <class C>
concept CombinerType = requires(const C combiner, C::Accumulator total, const C::Input input) {
  combiner.add(total, input);
  combiner.merge(total, total);
  combiner.extract(total);
};

template <class T>
struct Count {
  using Input = T;
  using Accumulator = std::int64_t;

  void add(Accumulator& count, const T& /*input*/) const noexcept { ++count; }
  void merge(Accumulator& count, Accumulator other) const { count += other; }
  std::int64_t extract(Accumulator count) const { return count; }
};

template <class T>
struct Sum {
  using Input = T;
  using Total = std::conditional_t<std::integral<T>, std::int64_t, double>;
  struct Accumulator {
    Total total{};
    /// How often an integer has wrapped around, less how often it has wrapped back.
    std::int64_t wraps = 0;
  };

  void add(Accumulator& sum, auto input) const noexcept {
    if constexpr (std::integral<T>) {
      if (__builtin_add_overflow(sum.total, +input, &sum.total)) sum.wraps += +input > 0 ? 1 : -1;
    } else {
      sum.total += input;
    }
  }
  void merge(Accumulator& sum, const Accumulator& other) const {
    sum.wraps += other.wraps;
    add(sum, other.total);
  }
  Total extract(const Accumulator& sum) const {
    if (sum.wraps != 0) throw std::overflow_error("the sum is too large for INT64");
    return sum.total;
  }
};

template <class T>
struct Mean {
  using Input = T;
  struct Accumulator {
    double sum = 0;
    std::int64_t count = 0;
  };

  void add(Accumulator& mean, T input) const noexcept {
    merge(mean, {static_cast<double>(input), 1});
  }
  void merge(Accumulator& mean, const Accumulator& other) const {
    mean.sum += other.sum;
    mean.count += other.count;
  }
  std::optional<double> extract(const Accumulator& mean) const {
    if (mean.count == 0) return std::nullopt;
    return mean.sum / static_cast<double>(mean.count);
  }
};

/// The value that comes first in that order.
template <class T, class Before>
struct Extreme {
  using Input = T;
  using Accumulator = std::optional<T>;

  void add(Accumulator& best, const T& input) const {
    if (!best || Before{}(input, *best)) best = input;
  }
  void merge(Accumulator& best, const Accumulator& other) const {
    if (other) add(best, *other);
  }
  std::optional<T> extract(const Accumulator& best) const { return best; }
};

template <class T>
using Min = Extreme<T, std::less<>>;
template <class T>
using Max = Extreme<T, std::greater<>>;

}  // namespace millrace
