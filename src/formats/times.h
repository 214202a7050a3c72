#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "formats/misfit.h"
#include "formats/read_options.h"
#include "millrace/time.h"

namespace millrace {

/// Reads dates and times in ISO 8601 and in the other common spellings: `2026/03/20`, `20.03.2026`,
/// `3/20/2026 9:30 PM`, `Fri, 20 Mar 2026 10:00:00 GMT`. Digits past the microsecond are cut off.
/// Each thread needs its own copy.
class TimeParser {
 public:
  /// Throws PipelineError if there is no such time zone.
  explicit TimeParser(const Spelling& spelling);

  Parsed<Timestamp> timestamp(std::string_view text);
  Parsed<std::chrono::sys_days> date(std::string_view text) const;
  /// Since midnight.
  static Parsed<Duration> time(std::string_view text);

 private:
  std::chrono::seconds offset_at(Duration local);

  std::optional<bool> day_first_;
  const std::chrono::time_zone* zone_ = nullptr;
  /// The zone's offset, and the stretch of local time over which it is known to hold.
  std::chrono::seconds offset_{0};
  Duration offset_from_ = Duration::max();
  Duration offset_until_ = Duration::min();
};

/// Within the years 1 to 9999.
inline bool is_ordinary_time(Timestamp time) {
  using std::chrono::sys_days;
  using std::chrono::year;
  return time >= sys_days(year(1) / 1 / 1) && time < sys_days(year(10'000) / 1 / 1);
}

}  // namespace millrace
