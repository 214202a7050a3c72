#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "millrace/time.h"

namespace millrace {

enum class Domain : std::uint8_t { event_time, processing_time };
inline constexpr std::array kDomains{Domain::event_time, Domain::processing_time};

inline constexpr Timestamp kNever = Timestamp::max();

/// When an entry of state next wants attention, by each clock. An operator with several timers
/// for one key keeps them in the value, and the earliest here.
struct Due {
  Timestamp event_time = kNever;
  Timestamp processing_time = kNever;

  Timestamp& operator[](Domain domain) {
    return domain == Domain::event_time ? event_time : processing_time;
  }
  Timestamp operator[](Domain domain) const {
    return domain == Domain::event_time ? event_time : processing_time;
  }
  friend bool operator==(const Due&, const Due&) = default;
};

}  // namespace millrace
