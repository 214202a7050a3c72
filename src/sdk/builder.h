#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "millrace/io.h"
#include "millrace/pipeline.h"

namespace millrace::detail {

/// The graph behind a Pipeline. It names each step, and puts that name on the step's errors.
class Builder {
 public:
  /// The Node of Pipeline::dead_letters(), which has no step until the graph is whole.
  static constexpr int kDeadLetters = -1;

  /// Each is given the name of its step.
  using PlanSource = std::function<std::unique_ptr<Source>(const std::string& name)>;
  using PlanTransform = std::function<Transform(const std::string& name)>;
  using PlanSink =
      std::function<std::unique_ptr<Sink>(const std::string& name, const Shape& input)>;

  Builder() = default;
  /// For steps whose input is elsewhere: the first step stands for it, and never runs.
  explicit Builder(const Shape& input);

  Node read(std::string_view type, const PlanSource& plan, EventTime event_time = {});
  Node apply(std::string_view type, const std::vector<Node>& inputs, const PlanTransform& plan);
  void write(std::string_view type, Node input, const PlanSink& plan);
  Node errors_of(StepId step);

  /// A copy, since the graph's own moves when a step is added.
  Shape shape(Node rows) const;
  const Graph& graph() const { return graph_; }
  /// Ends the building.
  Graph finish();

  void open_scope(std::string name, NameScope::Names names);
  void close_scope() { scopes_.pop_back(); }
  /// Adds steps that the user did not ask for, and that must not take the name meant for another.
  Node unnamed(const std::function<Node()>& add);

  /// The processing time of a test.
  std::optional<Timestamp> test_clock;

 private:
  struct Scope {
    std::string name;
    /// The next step takes the name itself.
    bool lends_name;
  };
  struct LetterSink {
    std::string type;
    std::unique_ptr<Sink> sink;
  };

  std::string next_name(std::string_view type);
  Stream stream_of(Node rows) const;
  void account_for_unread();

  Graph graph_;
  std::vector<Scope> scopes_;
  std::optional<LetterSink> letter_sink_;
};

inline Shape shape_of(Node rows) { return rows.builder->shape(rows); }

/// Applies a step with one input. `plan` takes its shape.
Node apply_to(Node input, std::string_view type,
              const std::function<Transform(const Shape&)>& plan);

inline EventTime event_time_of(const TimeField& time) {
  return {time.field.name, time.unit, time.max_delay};
}

}  // namespace millrace::detail
