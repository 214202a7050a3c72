#pragma once

#include <expected>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Takes a pane's rows as one dense batch for each input, any of which can be empty. Returns the
/// rows to emit, or the reason why the pane is a dead letter.
using WindowFunction =
    std::move_only_function<std::expected<ColumnsPtr, std::string>(std::span<const Batch>)>;

struct PerWindowOptions {
  /// The step's name, for Shape::revised_by.
  std::string step;
  SchemaPtr output;
  /// Called once for each shard. One thread at a time uses what it returns.
  std::function<WindowFunction()> make_function;
};

/// Gathers all the rows of each window, and calls a function whenever the window fires. If panes
/// accumulate, the rows of a pane are retracted when the next one comes.
Transform plan_per_window(const std::vector<Shape>& inputs, PerWindowOptions options);

}  // namespace millrace
