#include "base/text.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace millrace {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const std::size_t replace = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void format_into(std::string& out, std::string_view pattern, std::span<const std::string> values) {
  std::size_t size = out.size() + pattern.size();
  for (const std::string& value : values) size += value.size();
  out.reserve(size);
  for (const std::string& value : values) {
    const std::size_t hole = std::min(pattern.find("{}"), pattern.size());
    out.append(pattern.substr(0, hole)).append(value);
    pattern.remove_prefix(std::min(hole + 2, pattern.size()));
  }
  out.append(pattern);
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string did_you_mean(std::string_view typed, std::span<const std::string> choices) {
  if (choices.empty()) return "There are none.";
  const auto distance = [lower = to_lower(typed)](const std::string& choice) {
    return edit_distance(lower, to_lower(choice));
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, typed.size() / 3)) {
    return message("Did you mean `{}`?", nearest);
  }
  const auto holds_it = [lower = to_lower(typed)](const std::string& choice) {
    return to_lower(choice).contains(lower);
  };
  if (typed.size() > 3 && std::ranges::count_if(choices, holds_it) == 1) {
    return message("Did you mean `{}`?", *std::ranges::find_if(choices, holds_it));
  }
  return message("The choices are: {}.", join(choices));
}

}  // namespace millrace
