#pragma once

#include <optional>
#include <string>
#include <vector>

#include "starter/findings.h"

namespace millrace {

/// "kafka-to-duckdb" and the like. The first is the default.
std::vector<std::string> route_names();

struct FirstPipeline {
  std::string text;
  /// The variables that it needs, each with an example: "topic=TOPIC".
  std::vector<std::string> variables;
  /// The words of a `millrace sql` that shows the result. Empty if it is on a server.
  std::vector<std::string> query;
};

/// A commented pipeline along one of route_names(). Throws PipelineError.
FirstPipeline first_pipeline(const std::string& route, const std::optional<Findings>& findings);

}  // namespace millrace
