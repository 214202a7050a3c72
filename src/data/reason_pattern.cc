#include "data/reason_pattern.h"

#include <algorithm>

namespace millrace {

std::string reason_pattern(std::string_view reason) {
  constexpr std::size_t kLongest = 1000;
  // A syntax error goes on to quote the record.
  reason = reason.substr(0, std::min(reason.find(", near byte "), kLongest));
  std::string pattern;
  while (!reason.empty()) {
    const char first = reason.front();
    const bool is_quote = first == '"' || first == '`' ||
                          (first == '\'' && (pattern.empty() || pattern.ends_with(' ')));
    const std::size_t close = is_quote ? reason.find(first, 1) : 0;
    std::size_t size = 1;
    if (close > 0 && close != std::string_view::npos) {
      size = close + 1;
      pattern += first == '`' ? reason.substr(0, size) : "\"…\"";
    } else if (first >= '0' && first <= '9') {
      size = std::min(reason.find_first_not_of("0123456789"), reason.size());
      // So a decimal, a date or a time is one number.
      const bool goes_on = pattern.size() >= 2 && pattern[pattern.size() - 2] == '#' &&
                           std::string_view(".-:T").contains(pattern.back());
      goes_on ? pattern.pop_back() : pattern.push_back('#');
    } else {
      pattern += first;
    }
    reason.remove_prefix(size);
  }
  return pattern;
}

}  // namespace millrace
