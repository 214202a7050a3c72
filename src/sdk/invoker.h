#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "graph/transform.h"
#include "millrace/detail/user_fn.h"
#include "model/window_assigner.h"
#include "operators/stateful/stateful.h"
#include "sdk/objects.h"

namespace millrace::detail {

/// Objects that user code emits, until they become columns.
class Gathered final : public Outlet {
 public:
  explicit Gathered(const Type& type) : objects_(type) {}

  void* add() override {
    if (size_ == objects_.capacity()) objects_.reserve(size_ + 1);
    return objects_[size_++];
  }
  std::size_t size() const { return size_; }
  void truncate(std::size_t size) { size_ = size; }
  /// Leaves it empty.
  ColumnsPtr take(const SchemaPtr& schema) {
    return to_columns(objects_.type(), schema, objects_[0], std::exchange(size_, 0));
  }

 private:
  Objects objects_;
  std::size_t size_ = 0;
};

/// Outputs after the first are known by their numbers.
inline std::string port_name(std::size_t port) { return port == 0 ? "" : std::to_string(port); }

/// What the instances of one step share.
struct StepCode {
  StepCode(UserFn user_fn, Shape input_shape);

  UserFn fn;
  Shape input;
  ObjectReader reader;
  std::vector<Transform::Port> outputs;
};

/// Calls one copy of the user's function, is its Context, and turns what it emits into batches.
class Invoker final : public Context {
 public:
  /// A step with state sets each call's Moment itself. Any other passes on those of its rows.
  enum class Moments : bool { of_rows, own };

  Invoker(std::shared_ptr<const StepCode> code, Moments moments);

  /// These two bracket the calls for one batch or, if it is null, for one turn of timers.
  void begin(const Batch* batch, Output& out);
  void end() { flush(); }

  /// `index` counts the batch's selected rows, and never goes back.
  std::optional<Rejection> on_element(std::size_t index, KeyState* state = nullptr);
  std::optional<Rejection> on_key(Handler handler, const void* key, KeyState& state);
  /// Where the last call sent its element.
  int port() const { return call_.port; }

  Timestamp event_time() const override;
  Window window() const override;
  Pane pane() const override;
  Timestamp now() const override { return out_->now(); }
  bool ending() const override { return moment.ending; }
  void count(const std::string& name, std::int64_t amount) const override {
    if (owns_moments_ || !pane().retracts) out_->count(name, amount);
  }
  const SideRows& rows_of(SideTable& table) const override;

  Moment moment;

 private:
  struct Port {
    Gathered objects;
    /// For each object of a call that succeeded: the row that caused it, and its own Moment if any.
    Rows rows;
    std::vector<Moment> moments;
  };

  std::optional<Rejection> invoke();
  void flush();

  std::shared_ptr<const StepCode> code_;
  bool owns_moments_;
  std::function<void(Call&)> run_;
  Elements elements_;
  std::vector<Port> ports_;
  std::vector<Outlet*> outlets_;
  mutable WindowAssigner assigner_;
  /// The readings that serve this batch.
  mutable std::vector<std::pair<const SideTable*, std::shared_ptr<const SideRows>>> side_rows_;

  const Batch* batch_ = nullptr;
  std::span<const RowId> rows_;
  Output* out_ = nullptr;
  RowId row_ = 0;
  Call call_;
};

}  // namespace millrace::detail
