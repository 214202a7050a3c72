#include "ui/diagnosis.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "base/units.h"

namespace millrace::ui {
namespace {

using namespace std::chrono_literals;
using State = Diagnosis::State;

/// A job keeps up while each source runs dry at least this often.
constexpr Duration kCaughtUpWithin = 5s;
/// No sound commit or round takes this long.
constexpr Duration kStuckAfter = 60s;

std::string for_how_long(Duration time) {
  return format_duration(std::chrono::floor<std::chrono::seconds>(time));
}

std::optional<Diagnosis> stall_of(const Reading& now) {
  const Vitals& vitals = now.status.vitals;
  for (std::size_t id = 0; id < vitals.steps.size(); ++id) {
    const Vitals::Step& step = vitals.steps[id];
    if (!step.waiting_for.empty()) return Diagnosis{State::stalled, id, step.waiting_for};
    const Duration committing = now.at - step.committing_since.value_or(now.at);
    if (committing > kStuckAfter && step.uncommitted_bytes > 0) {
      return Diagnosis{State::stalled, id,
                       message("a commit has been running for {}.", for_how_long(committing))};
    }
  }
  const Duration still = now.at - vitals.last_round_at.value_or(now.at);
  if (now.status.phase != Phase::running || vitals.held_back || still <= kStuckAfter) return {};
  return Diagnosis{.state = State::stalled,
                   .reason = message("a step has not returned for {}.", for_how_long(still))};
}

bool is_caught_up(const Reading& now) {
  return std::ranges::all_of(
      std::views::zip(now.status.ledger.lines, now.status.vitals.steps), [&](const auto& step) {
        const auto& [line, vitals] = step;
        return !line.is_source || vitals.caught_up_at >= now.at - kCaughtUpWithin;
      });
}

std::size_t slowest_step(const Trend& trend) {
  const Vitals& vitals = trend.now.status.vitals;
  return std::ranges::max(std::views::iota(0UZ, vitals.steps.size()), {}, [&](std::size_t id) {
    return vitals.held_back ? static_cast<double>(vitals.steps[id].uncommitted_bytes)
                            : trend.load(id);
  });
}

/// By the backlog, or where the sources cannot tell theirs, by the watermark.
std::optional<std::pair<double, double>> distance_behind(const Trend& trend) {
  const JobStatus& then = trend.then.status;
  const JobStatus& now = trend.now.status;
  if (then.bytes_left && now.bytes_left) return std::pair(*then.bytes_left, *now.bytes_left);
  const auto lag_then = trend.then.lag(then.watermark);
  const auto lag_now = trend.now.lag(now.watermark);
  return lag_then && lag_now ? std::optional(std::pair(*lag_then, *lag_now)) : std::nullopt;
}

}  // namespace

Diagnosis diagnose(const Trend& trend, bool bounded) {
  const JobStatus& status = trend.now.status;
  if (auto stall = stall_of(trend.now)) return *std::move(stall);
  if (status.phase == Phase::starting) return {};
  if (status.phase != Phase::running) return {State::ending};
  if (!bounded && is_caught_up(trend.now)) return {State::keeping_up};

  Diagnosis found{bounded ? State::working : State::behind};
  if (trend.span() == 0) return found;
  found.bottleneck = slowest_step(trend);
  // Nobody asks the sources while the job is held back, so their backlog is stale.
  if (status.vitals.held_back) return found;
  const auto [before, left] = distance_behind(trend).value_or(std::pair(0.0, 0.0));
  if (left < before && (!bounded || status.bytes_left)) {
    found.seconds_left = std::max(left, 0.0) * trend.span() / (before - left);
  }
  if (!bounded && left != before) {
    found.state = left < before ? State::catching_up : State::falling_behind;
  }
  return found;
}

std::string_view state_name(State state) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"starting", "stalled", "working", "keeping_up",
                                       "catching_up", "falling_behind", "behind", "ending"});
  return kNames.at(std::to_underlying(state));
}

}  // namespace millrace::ui
