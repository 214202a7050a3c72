#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/shape.h"
#include "graph/sink.h"
#include "yaml/config.h"

namespace millrace {

/// The rows that a test expects in one place, in any order. Only the fields that they name are
/// compared.
class Expectation {
 public:
  /// `what` names the place in messages. Throws PipelineError if `elements` do not fit the shape.
  Expectation(std::string what, const Config& elements, const Shape& shape);

  /// Takes the rows that really come.
  std::unique_ptr<Sink> make_sink() const;

  /// After the run: the rows that are missing and those that are extra, or nothing if none are.
  std::string differences() const;

 private:
  using Lines = std::vector<std::string>;

  std::string what_;
  bool revised_;
  std::vector<int> fields_;
  /// Each row as JSON.
  Lines expected_;
  std::shared_ptr<Lines> found_ = std::make_shared<Lines>();
};

}  // namespace millrace
