#pragma once

#include <memory>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// A step that keeps nothing between batches. Each thread gets an `Op(arguments...)`.
template <class Op, class... Arguments>
Transform stateless(const std::vector<Transform::Port>& outputs, const Arguments&... arguments) {
  return {.outputs = outputs,
          .parallel = [arguments...] { return std::make_unique<Op>(arguments...); }};
}

/// Makes dead letters of the rejected rows, which ascend, and returns the others.
Batch set_aside(const Batch& batch, std::vector<Rejection> rejections, Output& out);

/// Counts the rows as accepted, and emits them if there are any.
void pass_on(Batch batch, Output& out, int port = 0);

}  // namespace millrace
