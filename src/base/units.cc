#include "base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t scale;
};

constexpr std::int64_t kSecond = 1'000'000;
constexpr std::int64_t kDay = 86'400 * kSecond;

// Largest first, so that formatting picks the shortest form.
constexpr auto kTimeUnits = std::to_array<Unit>({{"d", kDay},
                                                 {"h", 3600 * kSecond},
                                                 {"m", 60 * kSecond},
                                                 {"s", kSecond},
                                                 {"ms", 1000},
                                                 {"us", 1},
                                                 {"min", 60 * kSecond},
                                                 {"", kSecond}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"TiB", 1024 * kGiB},
                                                 {"GiB", kGiB},
                                                 {"MiB", kMiB},
                                                 {"KiB", kKiB},
                                                 {"B", 1},
                                                 {"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"kB", 1000},
                                                 {"G", kGiB},
                                                 {"M", kMiB},
                                                 {"", 1}});

std::optional<std::int64_t> parse_amount(std::string_view text, std::span<const Unit> units,
                                         std::int64_t most) {
  double number = 0;
  const auto [after, error] = std::from_chars(text.begin(), text.end(), number);
  std::string_view suffix(after, text.end());
  if (suffix.starts_with(' ')) suffix.remove_prefix(1);
  for (const Unit& unit : units) {
    const double amount = number * unit.scale;
    const bool in_range = amount >= 0 && amount <= most;
    if (error == std::errc{} && in_range && to_lower(suffix) == to_lower(unit.name)) {
      return std::llround(amount);
    }
  }
  return std::nullopt;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  if (const auto micros = parse_amount(text, kTimeUnits, 36'525 * kDay)) return Duration{*micros};
  throw PipelineError(message("`{}` is not a duration. Write one like 250ms, 30s, 5m, 2h or 7d, "
                              "from zero to 100 years.",
                              text),
                      std::string(text));
}

std::string format_duration(Duration duration) {
  for (const Unit& unit : kTimeUnits) {
    if (duration.count() != 0 && duration.count() % unit.scale == 0) {
      return message("{}{}", duration.count() / unit.scale, unit.name);
    }
  }
  return "0s";
}

std::int64_t parse_size(std::string_view text) {
  if (const auto bytes = parse_amount(text, kSizeUnits, kGiB * kGiB)) return *bytes;
  throw PipelineError(message("`{}` is not a size. Write one like 512MiB or 4GiB.", text),
                      std::string(text));
}

std::string format_size(std::int64_t bytes) {
  for (const Unit& unit : kSizeUnits) {
    if (bytes < unit.scale) continue;
    const std::int64_t tenths = std::llround(10.0 * bytes / unit.scale);
    return tenths % 10 == 0 || tenths >= 1000
               ? message("{} {}", (tenths + 5) / 10, unit.name)
               : message("{}.{} {}", tenths / 10, tenths % 10, unit.name);
  }
  return "0 B";
}

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  const int sign = count < 0 ? 1 : 0;
  for (int place = static_cast<int>(digits.size()) - 3; place > sign; place -= 3) {
    digits.insert(place, 1, ',');
  }
  return digits;
}

}  // namespace millrace
