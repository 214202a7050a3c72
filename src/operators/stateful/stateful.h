#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/transform.h"
#include "millrace/detail/key_state.h"

namespace millrace {

/// Where in event time a call of the user's code stands. What it emits inherits this.
struct Moment {
  Timestamp event_time = kBeginningOfTime;
  /// What later steps judge it late against.
  Timestamp watermark = kBeginningOfTime;
  Window window;
  /// No more elements will come for this key and window.
  bool ending = false;
};

/// The user's code of a stateful step. Each shard has one. A call that fails returns why, and
/// must have emitted nothing.
class StatefulFn {
 public:
  using Failed = std::optional<Rejection>;

  virtual ~StatefulFn() = default;

  /// These two bracket the calls for one batch or, if it is null, for one turn of timers.
  virtual void begin(const Batch* batch, Output& out) = 0;
  virtual void end() = 0;

  /// `index` counts the batch's selected rows, and never goes back.
  virtual Failed on_element(std::size_t index, const Moment& moment, detail::KeyState& state) = 0;
  /// `key` is the key's fields as a RowEncoder writes them.
  virtual Failed on_timer(std::string_view key, const Moment& moment, detail::KeyState& state) = 0;
  virtual Failed on_expiry(std::string_view key, const Moment& moment, detail::KeyState& state) = 0;
};

struct CellSpec {
  std::string name;
  detail::CellKind kind;
  /// How its contents are encoded, in words.
  std::string layout;
  /// The contents as JSON, given all their bytes. Timers need none.
  std::function<std::string(std::string_view)> to_json;
};

struct StatefulOptions {
  std::vector<std::string> key;
  std::vector<CellSpec> cells;
  /// Their shapes come from stateful_output().
  std::vector<Transform::Port> outputs;
  /// Whether to call StatefulFn::on_expiry().
  bool handles_expiry = false;
  std::function<std::unique_ptr<StatefulFn>()> make_fn;
};

/// The shape of an output, given the input's with the output's schema.
Shape stateful_output(Shape shape);

/// Beam's ParDo with state and timers, which belong to a key and a window.
Transform plan_stateful(const Shape& input, StatefulOptions options);

}  // namespace millrace
