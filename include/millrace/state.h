#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/combiners.h"
#include "millrace/detail/codec.h"
#include "millrace/detail/key_state.h"

// The members of a Stateful step's state struct. Each is a handle to what the current key and
// window hold, good for the length of one call.

namespace millrace {
namespace detail {

struct CellType {
  CellKind kind;
  /// Only a map or a set has keys, and a set or a timer has no values.
  StoredType key{};
  StoredType value{};
};

class Cell {
 public:
  bool empty() const { return state_->empty(cell_); }
  void clear() { state_->clear(cell_); }

 protected:
  KeyState& state() const { return *state_; }
  int cell() const { return cell_; }

  template <class Item, class ReadItem>
  std::vector<Item> read_all(const ReadItem& read_item) const {
    std::vector<Item> items;
    state_->read(cell_, [&](std::string_view run) {
      constexpr std::size_t kFirstRoom = 32;
      items.reserve(std::min(run.size(), kFirstRoom));
      for (ByteReader in(run); !in.done();) read_item(in, items.emplace_back());
    });
    return items;
  }

 private:
  friend void attach(Cell& handle, KeyState& state, int cell) {
    handle.state_ = &state;
    handle.cell_ = cell;
  }

  KeyState* state_ = nullptr;
  int cell_ = 0;
};

template <CellKind Kind>
class Timer : public Cell {
 public:
  static CellType cell_type() { return {Kind}; }

  /// Replaces any earlier setting.
  void set(Timestamp time) { state().set_timer(cell(), time); }
  /// Counts from the current event time, or for a processing-time timer from now.
  void set_after(Duration delay) { set(state().timer_base(cell()) + delay); }
  /// Nothing unless it is waiting to fire.
  std::optional<Timestamp> time() const { return state().timer(cell()); }
  /// Whether it is the one that on_timer() was called for.
  bool firing() const { return state().is_firing(cell()); }
};

template <class T>
inline constexpr bool kIsTimer = false;
template <CellKind Kind>
inline constexpr bool kIsTimer<Timer<Kind>> = true;

}  // namespace detail

/// Fires when the watermark reaches its time.
using EventTimer = detail::Timer<detail::CellKind::event_timer>;
/// Fires when the clock reaches its time.
using ProcessingTimer = detail::Timer<detail::CellKind::processing_timer>;

template <class T>
class ValueState : public detail::Cell {
 public:
  static detail::CellType cell_type() {
    return {detail::CellKind::value, {}, detail::stored_type_of<T>()};
  }

  std::optional<T> read() const {
    const std::string_view bytes = state().value(cell());
    return bytes.empty() ? std::nullopt : std::optional<T>(detail::decoded<T>(bytes));
  }
  void write(const T& value) { detail::append_encoded(value, state().replace(cell())); }
};

/// Adding costs the same however much it holds.
template <class T>
class BagState : public detail::Cell {
 public:
  static detail::CellType cell_type() {
    return {detail::CellKind::bag, {}, detail::stored_type_of<T>()};
  }

  void add(const T& item) { detail::append_encoded(item, state().append(cell())); }
  /// In the order they were added.
  std::vector<T> read() const {
    return read_all<T>([](ByteReader& in, T& item) { detail::decode(in, item); });
  }
};

/// Work on one key costs the same however much it holds.
template <class K, class V>
class MapState : public detail::Cell {
 public:
  static detail::CellType cell_type() {
    return {detail::CellKind::map, detail::stored_type_of<K>(), detail::stored_type_of<V>()};
  }

  std::optional<V> get(const K& key) const {
    const auto bytes = state().find(cell(), detail::encoded(key));
    return bytes ? std::optional<V>(detail::decoded<V>(*bytes)) : std::nullopt;
  }
  bool contains(const K& key) const {
    return state().find(cell(), detail::encoded(key)).has_value();
  }
  void put(const K& key, const V& value) {
    state().put(cell(), detail::encoded(key), detail::encoded(value));
  }
  /// Whether the key was there.
  bool remove(const K& key) { return state().remove(cell(), detail::encoded(key)); }
  std::size_t size() const { return state().size(cell()); }
  /// In no particular order.
  std::vector<KV<K, V>> read() const {
    return read_all<KV<K, V>>([](ByteReader& in, KV<K, V>& pair) {
      pair = {detail::decoded<K>(in.text()), detail::decoded<V>(in.text())};
    });
  }
};

/// Work on one member costs the same however much it holds.
template <class T>
class SetState : public detail::Cell {
 public:
  static detail::CellType cell_type() {
    return {detail::CellKind::map, detail::stored_type_of<T>()};
  }

  /// Whether it is new.
  bool add(const T& item) { return state().put(cell(), detail::encoded(item), {}); }
  /// Whether it was there.
  bool remove(const T& item) { return state().remove(cell(), detail::encoded(item)); }
  bool contains(const T& item) const {
    return state().find(cell(), detail::encoded(item)).has_value();
  }
  std::size_t size() const { return state().size(cell()); }
  /// In no particular order.
  std::vector<T> read() const {
    return read_all<T>([](ByteReader& in, T& item) {
      item = detail::decoded<T>(in.text());
      in.text();
    });
  }
};

/// Keeps only the accumulator of what was added. See millrace/combiners.h.
template <CombinerType Combiner>
class CombiningState : public detail::Cell {
  using Accumulator = Combiner::Accumulator;

 public:
  static detail::CellType cell_type() { return ValueState<Accumulator>::cell_type(); }

  void add(const Combiner::Input& input) {
    Accumulator total = accumulator();
    Combiner{}.add(total, input);
    detail::append_encoded(total, state().replace(cell()));
  }
  auto read() const { return Combiner{}.extract(accumulator()); }

 private:
  Accumulator accumulator() const {
    const std::string_view bytes = state().value(cell());
    return bytes.empty() ? Accumulator{} : detail::decoded<Accumulator>(bytes);
  }
};

template <class T>
struct Timestamped {
  Timestamp time;
  T value;

  friend bool operator==(const Timestamped&, const Timestamped&) = default;
};

/// A bag that is read in the order of its times. Work on a range reads the whole list.
template <class T>
class OrderedListState : public BagState<Timestamped<T>> {
  using Items = BagState<Timestamped<T>>;

 public:
  void add(Timestamp time, const T& value) { Items::add({time, value}); }

  /// From `from` up to, but not including, `to`. Equal times keep the order they were added in.
  std::vector<Timestamped<T>> read(Timestamp from = Timestamp::min(),
                                   Timestamp to = Timestamp::max()) const {
    std::vector<Timestamped<T>> items = Items::read();
    std::erase_if(items, [&](const auto& item) { return item.time < from || item.time >= to; });
    std::ranges::stable_sort(items, {}, &Timestamped<T>::time);
    return items;
  }

  void clear_range(Timestamp from, Timestamp to) {
    const std::vector<Timestamped<T>> items = Items::read();
    this->clear();
    for (const auto& item : items) {
      if (item.time < from || item.time >= to) Items::add(item);
    }
  }
};

}  // namespace millrace
