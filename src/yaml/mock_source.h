#pragma once

#include <memory>
#include <string>

#include "graph/graph.h"
#include "yaml/config.h"

namespace millrace {

/// The type of the step that add_mock_source() adds.
inline constexpr std::string_view kMockType = "Mock";

/// Adds a source of a mock's `elements`, or one that plays its `script` and so moves `now`. Unless
/// the mock has a `schema` and an `event_time`, they are those of `real`, the config of the source
/// that it stands for. Throws PipelineError.
Stream add_mock_source(Graph& graph, std::string name, const Config& mock, const Config& real,
                       const std::shared_ptr<Timestamp>& now);

}  // namespace millrace
