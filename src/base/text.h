#pragma once

#include <span>
#include <string>
#include <string_view>

namespace millrace {

void format_into(std::string& out, std::string_view pattern, std::span<const std::string> values);

/// Puts the values in place of each `{}`. Messages use this rather than std::format, which adds
/// a second to the compilation of every file that calls it.
template <class... Values>
std::string message(std::string_view pattern, const Values&... values) {
  const auto to_text = []<class T>(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      return std::to_string(value);
    } else {
      return std::string(value);
    }
  };
  const std::initializer_list<std::string> texts{to_text(values)...};
  std::string out;
  format_into(out, pattern, texts);
  return out;
}

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

/// ASCII letters only.
std::string to_lower(std::string_view text);

/// "Did you mean `x`?" for a likely typo, else a sentence that lists the choices.
std::string did_you_mean(std::string_view typed, std::span<const std::string> choices);

}  // namespace millrace
