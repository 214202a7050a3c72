#include "yaml/secrets.h"

#include <algorithm>
#include <cstdlib>

#include "base/characters.h"
#include "base/text.h"

namespace millrace {
namespace {

void hide(std::string& line, std::size_t from, std::size_t to) {
  if (from >= to || line.compare(from, 2, "${") == 0 || line.compare(from, 2, "{{") == 0) return;
  line.replace(from, to - from, to - from, '*');
}

}  // namespace

std::string from_environment(const Config& option) {
  const std::string written = option.text_or("");
  std::string filled;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = written.find("${", at)) != std::string_view::npos; at += 2) {
    const std::size_t end = written.find('}', at);
    const std::string name = written.substr(at + 2, end - at - 2);
    if (end == std::string_view::npos || name.empty() || !std::ranges::all_of(name, is_word_letter))
      continue;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) option.fail(message("the environment has no `{}`. Set it.", name), name);
    filled.append(written, done, at - done).append(value);
    done = end + 1;
  }
  return filled.append(written, done);
}

std::string hide_passwords(std::string line) {
  if (const std::size_t scheme = line.find("://"), host = line.rfind('@');
      scheme != std::string_view::npos && host != std::string_view::npos) {
    if (const std::size_t colon = line.find(':', scheme + 1); colon < host) {
      hide(line, colon + 1, host);
    }
  }
  // Quoting makes it hard to tell where such a value ends, so the rest of the line goes too.
  const std::string lower = to_lower(line);
  for (const std::string_view word : {"password", "secret"}) {
    for (std::size_t at = 0; (at = lower.find(word, at)) != std::string_view::npos;) {
      at = line.find_first_not_of("\"' ", at + word.size());
      if (at == std::string_view::npos || (line[at] != ':' && line[at] != '=')) continue;
      hide(line, line.find_first_not_of("\"' ", at + 1), line.size());
    }
  }
  return line;
}

}  // namespace millrace
