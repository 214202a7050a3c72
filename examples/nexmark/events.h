#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "millrace/millrace.h"

namespace nexmark {

using namespace millrace;
using namespace std::chrono_literals;

/// Each query has an Event of its own, with the fields that it needs.
template <class Event>
PCollection<Event> read_events(const Pipeline& pipeline, const std::string& path) {
  const TimeField time{.field = &Event::date_time, .unit = 1ms, .max_delay = 0s};
  return pipeline | "Events" >> ReadFromJson<Event>{path, time};
}

inline Timestamp at_ms(std::int64_t ms) { return Timestamp(ms * 1ms); }

}  // namespace nexmark
