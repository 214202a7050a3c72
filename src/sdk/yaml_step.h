#pragma once

#include <optional>

#include "sdk/builder.h"
#include "yaml/catalogue.h"

namespace millrace::detail {

/// Adds a step as a pipeline file would, once `config` has passed StepType::check(). A source has
/// no input, and takes `event_time`.
Node add_catalogued(Builder& builder, const StepType& step, const Config& config,
                    std::optional<Node> input, EventTime event_time = {});

}  // namespace millrace::detail
