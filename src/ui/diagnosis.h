#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ui/trend.h"

namespace millrace::ui {

/// Whether a job is keeping up, and if not, where to look.
struct Diagnosis {
  enum class State : std::uint8_t {
    starting,
    stalled,
    /// A bounded job, which has nothing to keep up with.
    working,
    keeping_up,
    catching_up,
    falling_behind,
    /// It has input waiting, and no sign of which way that is going.
    behind,
    ending,
  };

  State state = State::starting;
  /// The step that is stuck, or else the one that takes most time, if any limits the job.
  std::optional<std::size_t> bottleneck;
  /// Why it is stalled.
  std::string reason;
  /// Until the backlog is read, at the present pace.
  std::optional<double> seconds_left;
};

Diagnosis diagnose(const Trend& trend, bool bounded);

std::string_view state_name(Diagnosis::State state);

}  // namespace millrace::ui
