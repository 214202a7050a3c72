#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/time.h"

namespace millrace::detail {

enum class CellKind : std::uint8_t { value, bag, map, event_timer, processing_timer };

/// The state of the key and window in hand, as numbered cells of bytes. Changes show at once, and
/// last only if the call that made them succeeds. A view is good until the next change.
class KeyState {
 public:
  using Visitor = std::function<void(std::string_view)>;

  virtual ~KeyState() = default;

  virtual bool empty(int cell) = 0;
  virtual void clear(int cell) = 0;
  /// Visits runs of whole items. Those of a map are a key and a value, each as ByteWriter::text.
  virtual void read(int cell, const Visitor& visit) = 0;

  /// Empty if there is none.
  virtual std::string_view value(int cell) = 0;
  /// An empty buffer, for the new value.
  virtual std::string& replace(int cell) = 0;
  /// The end of a bag, to add whole items to.
  virtual std::string& append(int cell) = 0;

  virtual std::optional<std::string_view> find(int cell, std::string_view key) = 0;
  /// Whether the key is new.
  virtual bool put(int cell, std::string_view key, std::string_view value) = 0;
  /// Whether the key was there.
  virtual bool remove(int cell, std::string_view key) = 0;
  virtual std::size_t size(int cell) = 0;

  virtual std::optional<Timestamp> timer(int cell) = 0;
  virtual void set_timer(int cell, Timestamp time) = 0;
  virtual bool is_firing(int cell) = 0;
  /// What a relative timer counts from: the event time or the clock.
  virtual Timestamp timer_base(int cell) = 0;
};

}  // namespace millrace::detail
