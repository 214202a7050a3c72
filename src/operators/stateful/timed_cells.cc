#include "operators/stateful/timed_cells.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"

namespace millrace {
namespace {

constexpr std::uint32_t kMostGenerations = 100'000;

}  // namespace

void Alarm::encode(std::string& bytes) const {
  ByteWriter out(bytes);
  out.fixed(at);
  out.signed_varint((at - event_time).count());
  out.varint((hold() - event_time).count());
  out.varint(std::uint64_t{generation} << 1 | std::uint64_t{holding});
}

std::optional<Alarm> Alarm::decode(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  ByteReader in(bytes);
  Alarm alarm{.at = in.fixed<Timestamp>()};
  alarm.event_time = alarm.at - Duration(in.signed_varint());
  alarm.watermark = alarm.event_time + Duration(in.varint());
  const std::uint64_t rest = in.varint();
  alarm.generation = rest >> 1;
  alarm.holding = (rest & 1) != 0;
  return alarm;
}

TimedCells::TimedCells(const std::vector<CellKind>& kinds, const Tables& tables)
    : Cells(kinds, tables) {
  for (int cell = 0; cell < std::ssize(kinds); ++cell) {
    if (kinds[cell] == CellKind::event_timer) {
      timers_[std::to_underlying(Domain::event_time)].push_back(cell);
    } else if (kinds[cell] == CellKind::processing_timer) {
      timers_[std::to_underlying(Domain::processing_time)].push_back(cell);
    }
  }
}

bool TimedCells::timers_changed() const {
  return std::ranges::any_of(timers_, [this](const std::vector<int>& cells) {
    return std::ranges::any_of(cells, [this](int cell) { return changed(cell); });
  });
}

std::optional<TimedCells::Pending> TimedCells::first(Domain domain) {
  return earliest(domain, [](const Alarm& set) { return set.at; });
}

std::optional<TimedCells::Pending> TimedCells::first_hold() {
  return earliest(Domain::processing_time, [](const Alarm& set) {
    return set.holding || set.hold() == kBeginningOfTime ? kNever : set.hold();
  });
}

std::optional<TimedCells::Pending> TimedCells::earliest(Domain domain,
                                                        Timestamp (*time_of)(const Alarm&)) {
  std::optional<Pending> found;
  for (const int cell : timers(domain)) {
    const Timestamp time = alarm(cell).transform(time_of).value_or(kNever);
    if (time < (found ? found->time : kNever)) found = {cell, time};
  }
  return found;
}

void TimedCells::set_timer(int cell, Timestamp time) {
  if (scene.generation > kMostGenerations) {
    throw std::range_error(
        message("timers set one another {} times after the input had ended. Stop setting them "
                "once Context::ending() is true",
                format_count(kMostGenerations)));
  }
  Alarm set{.at = std::clamp(time, kBeginningOfTime, kEndOfTime),
            .event_time = scene.resumes_at,
            .watermark = scene.moment.watermark,
            .generation = scene.generation};
  if (is_event_timer(cell)) {
    if (set.at > scene.expiry) {
      throw std::range_error(message("a timer was set for {}, but its window expires at {}",
                                     format_timestamp(set.at), format_timestamp(scene.expiry)));
    }
    set.event_time = set.at;
    set.watermark = std::max(set.watermark, set.at - kTick);
  } else if (scene.moment.ending && scene.firing == cell) {
    // It fired early because the job or the window is ending, and must not keep either alive.
    return;
  }
  // Later steps tell a row's window from its time.
  set.event_time = std::min(set.event_time, scene.moment.window.end - kTick);
  set.encode(replace(cell));
}

Timestamp TimedCells::timer_base(int cell) {
  return is_event_timer(cell) ? scene.moment.event_time : scene.now;
}

bool TimedCells::is_event_timer(int cell) const {
  return std::ranges::contains(timers(Domain::event_time), cell);
}

}  // namespace millrace
