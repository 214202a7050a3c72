#include "formats/times.h"

#include <array>
#include <stdexcept>

#include "base/text.h"
#include "formats/numbers.h"
#include "formats/scanner.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

constexpr auto kMonths =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

/// Takes a name, or three letters or more of it, and gives its place from 1.
std::optional<int> take_name(Scanner& in, std::span<const std::string_view> names) {
  Scanner ahead = in;
  const std::string_view word = ahead.take_while(is_letter);
  for (std::size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
    if (same_word(word, names[i].substr(0, word.size()))) {
      in = ahead;
      return i + 1;
    }
  }
  return std::nullopt;
}

std::string_view take_gap(Scanner& in) {
  return in.take_while([](char letter) { return std::string_view("-/., ").contains(letter); });
}

bool is_day(chrono::year_month_day date) { return date.ok() && date.year() >= chrono::year(1); }

Parsed<chrono::sys_days> day_of(std::optional<int> year, std::optional<int> month,
                                std::optional<int> day) {
  if (!year || !month || !day) return kMisspelled;
  const auto date = chrono::year(*year) / *month / *day;
  if (!is_day(date)) return kOutOfRange;
  return date;
}

std::optional<int> take_month(Scanner& in) {
  return is_letter(in.peek()) ? take_name(in, kMonths) : in.take_number(1, 2);
}

/// Takes `20` or `20th`, and the gap after it.
std::optional<int> take_day_before_year(Scanner& in) {
  const std::optional<int> day = in.take_number(1, 2);
  for (const std::string_view ending : {"st", "nd", "rd", "th"}) in.take(ending);
  return take_gap(in).empty() ? std::nullopt : day;
}

/// As strptime() has it.
int full_year(int two_digits) { return two_digits + (two_digits < 69 ? 2000 : 1900); }

Parsed<chrono::sys_days> take_date(Scanner& in, std::optional<bool> day_first) {
  if (take_name(in, kWeekdays)) take_gap(in);
  if (const std::optional<int> month = take_name(in, kMonths)) {
    take_gap(in);
    const std::optional<int> day = take_day_before_year(in);
    return day_of(in.take_number(4, 4), month, day);
  }
  const std::size_t digits = Scanner(in).take_while(is_digit).size();
  if (digits == 4 || digits == 8) {
    const std::optional<int> year = in.take_number(4, 4);
    take_gap(in);
    const std::optional<int> month = take_month(in);
    if (take_gap(in).empty() && digits == 4) return kMisspelled;
    return day_of(year, month, in.take_number(1, 2));
  }
  // Wherever dates are written with dots, the day comes first.
  const bool dotted = in.rest().substr(digits).starts_with('.');
  const std::optional<int> first = take_day_before_year(in);
  const bool month_is_named = is_letter(in.peek());
  const std::optional<int> second = take_month(in);
  const std::string_view gap = take_gap(in);
  // 26-03-20 as often begins with its year.
  const bool year_is_short =
      Scanner(in).take_while(is_digit).size() == 2 && (month_is_named || gap != "-");
  const std::optional<int> year =
      year_is_short ? in.take_number(2, 2).transform(full_year) : in.take_number(4, 4);
  if (gap.empty() || !first || !second || !year) return kMisspelled;
  if (year_is_short && !day_first) return std::unexpected(Misfit::short_year);
  if (month_is_named) return day_of(year, second, first);
  if (!day_first && !dotted && *first <= 12 && *second <= 12 && first != second) {
    return std::unexpected(Misfit::ambiguous_date);
  }
  return day_first.value_or(dotted || *first > 12) ? day_of(year, second, first)
                                                   : day_of(year, first, second);
}

Duration take_fraction(Scanner& in) {
  if ((in.peek() != '.' && in.peek() != ',') || in.rest().size() < 2 || !is_digit(in.rest()[1])) {
    return 0us;
  }
  in.skip(1);
  const std::string_view digits = in.take_while(is_digit);
  int micros = 0;
#pragma GCC unroll 6
  for (std::size_t place = 0; place < 6; ++place) {
    constexpr std::array kWorth{100'000, 10'000, 1000, 100, 10, 1};
    if (place < digits.size()) micros += (digits[place] - '0') * kWorth[place];
  }
  return Duration(micros);
}

/// A leap second counts as the first of the next minute.
bool is_clock(int hour, int minute, int second) { return hour < 24 && minute < 60 && second <= 60; }

Parsed<Duration> clock_of(int hour, int minute, int second) {
  if (!is_clock(hour, minute, second)) return kOutOfRange;
  return chrono::hours(hour) + chrono::minutes(minute) + chrono::seconds(second);
}

Parsed<Duration> take_clock(Scanner& in) {
  const bool compact = Scanner(in).take_while(is_digit).size() == 6;
  std::optional<int> hour = in.take_number(1, 2);
  const bool has_minute = compact || in.take(':');
  const std::optional<int> minute = has_minute ? in.take_number(2, 2) : 0;
  const bool has_second = compact || in.take(':');
  const std::optional<int> second = has_second ? in.take_number(2, 2) : 0;
  if (!hour || !minute || !second) return kMisspelled;
  const Duration fraction = has_second ? take_fraction(in) : 0us;

  Scanner ahead = in;
  // Java and browsers write a narrow space here.
  if (!ahead.take(' ')) ahead.take("\u202F");
  const std::string_view half = ahead.take_while(is_letter);
  if (same_word(half, "AM") || same_word(half, "PM")) {
    if (*hour < 1 || *hour > 12) return kMisspelled;
    hour = *hour % 12 + (same_word(half, "PM") ? 12 : 0);
    in = ahead;
  } else if (!has_minute) {
    return kMisspelled;
  }
  return clock_of(*hour, *minute, *second).transform([&](Duration at) { return at + fraction; });
}

/// `Z`, `UTC`, `+05:30`, `-0800`, `GMT+1`. Names such as IST and CST stand for several zones.
[[gnu::noinline]] std::optional<chrono::minutes> parse_offset(std::string_view text) {
  Scanner in(text);
  in.take(' ');
  const std::string_view name = in.take_while(is_letter);
  const bool is_utc = same_word(name, "UTC") || same_word(name, "GMT") || same_word(name, "Z");
  if (!name.empty() && !is_utc) return std::nullopt;
  if (is_utc && in.done()) return 0min;
  const bool west = in.take('-');
  if (!west && !in.take('+')) return std::nullopt;
  const std::optional<int> hours = in.take_number(1, 2);
  const std::optional<int> minutes = in.take(':') || !in.done() ? in.take_number(2, 2) : 0;
  if (!hours || !minutes || *hours > 23 || *minutes > 59 || !in.done()) return std::nullopt;
  return chrono::minutes((*hours * 60 + *minutes) * (west ? -1 : 1));
}

/// Takes `2026-03-20T10:00:00` and any fraction, which is how nearly every time begins, by the
/// fixed places of its digits. It fills `local` since GCC returns an optional through memory, which
/// would take longer than all the rest.
bool take_iso_local(Scanner& in, Duration& local) {
  constexpr std::size_t kSize = 19;
  const std::string_view text = in.rest();
  if (text.size() < kSize || text[4] != '-' || text[7] != '-' ||
      (text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':' ||
      (text.back() | 0x20) == 'm') {
    return false;
  }
  const Lanes date = load_digits(text.data()) & 0x00FFFF00FFFFFFFF;
  const Lanes day = load_digits(text.data() + 8) & 0xFFFF;
  const Lanes clock = load_digits(text.data() + 11) & 0xFFFF00FFFF00FFFF;
  const auto pair = [](Lanes digits, int at) {
    return static_cast<int>(digit_pairs(digits) >> 8 * at & 0xFF);
  };
  const auto when =
      chrono::year(pair(date, 0) * 100 + pair(date, 2)) / pair(date, 5) / pair(day, 0);
  const int hour = pair(clock, 0);
  const int minute = pair(clock, 3);
  const int second = pair(clock, 6);
  if (!are_digits(date) || !are_digits(day) || !are_digits(clock) || !is_day(when) ||
      !is_clock(hour, minute, second)) {
    return false;
  }
  in.skip(kSize);
  local = chrono::sys_days(when).time_since_epoch() + chrono::hours(hour) +
          chrono::minutes(minute) + chrono::seconds(second) + take_fraction(in);
  return true;
}

/// Takes a date and perhaps a time of day, and gives them as a time since 1970 on the same clock.
[[gnu::noinline]] Parsed<Duration> take_local(Scanner& in, std::optional<bool> day_first) {
  const auto day = take_date(in, day_first);
  if (!day) return std::unexpected(day.error());
  if (in.done()) return day->time_since_epoch();
  if (in.take_while([](char letter) {
          return std::string_view("Tt :,").contains(letter);
        }).empty()) {
    return kMisspelled;
  }
  return take_clock(in).transform([&](Duration clock) { return day->time_since_epoch() + clock; });
}

}  // namespace

TimeParser::TimeParser(const Spelling& spelling) : day_first_(spelling.day_first) {
  const std::string& name = spelling.time_zone;
  if (name.empty()) return;
  if (const auto fixed = parse_offset(name)) {
    offset_ = *fixed;
    return;
  }
  try {
    zone_ = chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    throw PipelineError(
        message("there is no time zone `{}`. Name one like Europe/Berlin, or give an offset like "
                "+05:30.",
                name),
        name);
  }
}

[[gnu::flatten]] Parsed<Timestamp> TimeParser::timestamp(std::string_view text) {
  Scanner in(text);
  Duration local{};
  if (!take_iso_local(in, local)) {
    Scanner any(text);
    const Parsed<Duration> taken = take_local(any, day_first_);
    if (!taken) return std::unexpected(taken.error());
    local = *taken;
    in = any;
  }
  Timestamp time(local);
  if (in.done()) {
    time -= offset_at(local);
  } else if (in.rest() != "Z" && in.rest() != "+00:00") {
    const std::optional<chrono::minutes> offset = parse_offset(in.rest());
    if (!offset) return kMisspelled;
    time -= *offset;
  }
  if (!is_ordinary_time(time)) return kOutOfRange;
  return time;
}

Parsed<chrono::sys_days> TimeParser::date(std::string_view text) const {
  Scanner in(text);
  const Parsed<Duration> local = take_local(in, day_first_);
  if (!local) return std::unexpected(local.error());
  if (!in.done() && parse_offset(in.rest()) != 0min) return kMisspelled;
  // Spreadsheets add a midnight to a date. Any other time of day would be lost.
  if (*local % 24h != 0us) return std::unexpected(Misfit::would_round);
  return chrono::floor<chrono::days>(Timestamp(*local));
}

Parsed<Duration> TimeParser::time(std::string_view text) {
  Scanner in(text);
  const Parsed<Duration> clock = take_clock(in);
  if (clock && !in.done() && parse_offset(in.rest()) != 0min) return kMisspelled;
  if (clock && *clock >= 24h) return kOutOfRange;
  return clock;
}

chrono::seconds TimeParser::offset_at(Duration local) {
  if (zone_ == nullptr || (local >= offset_from_ && local < offset_until_)) return offset_;
  // A time that a change of the clocks skips or repeats gets the offset from before the change.
  const chrono::sys_info period =
      zone_->get_info(chrono::local_seconds(chrono::floor<chrono::seconds>(local))).first;
  // A zone's first and last periods reach further than microseconds can count.
  const auto near = [](chrono::sys_seconds edge) {
    constexpr chrono::seconds kFar = chrono::years(20'000);
    return std::clamp(edge.time_since_epoch(), -kFar, kFar);
  };
  offset_ = period.offset;
  offset_from_ = near(period.begin) + 48h;
  offset_until_ = near(period.end) - 48h;
  return offset_;
}

}  // namespace millrace
