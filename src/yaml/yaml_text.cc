#include "yaml/yaml_text.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <boost/locale/utf.hpp>

#include "base/characters.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/transcoder.h"
#include "yaml/config.h"
#include "yaml/secrets.h"

namespace millrace {
namespace {

/// yaml-cpp takes up to 250 bytes of memory for one of the file.
constexpr std::int64_t kMaxFileBytes = kMiB;

std::string read_capped(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  std::string block(64 * kKiB, '\0');
  while (stream && std::ssize(bytes) <= kMaxFileBytes) {
    stream.read(block.data(), std::ssize(block));
    bytes.append(block, 0, stream.gcount());
  }
  if (std::ssize(bytes) > kMaxFileBytes) {
    throw PipelineError(message("{} is larger than {}, the limit for a pipeline file.", path,
                                format_size(kMaxFileBytes)));
  }
  if (!stream.eof()) {
    throw PipelineError(
        message("cannot read {}: {}", path, std::generic_category().message(errno)));
  }
  return bytes;
}

void refuse_if_not_text(const std::string& path, std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const char* next = bytes.begin(); next != bytes.end();) {
    const utf::code_point letter = utf::utf_traits<char>::decode(next, bytes.end());
    const bool is_control = letter < ' ' && letter != '\t' && letter != '\n' && letter != '\r';
    if (letter != utf::illegal && letter != utf::incomplete && !is_control) continue;
    throw PipelineError(message("{}:{}: this is not UTF-8 text. Save the file as UTF-8.", path,
                                1 + std::count(bytes.begin(), next - 1, '\n')));
  }
}

}  // namespace

std::string YamlText::place(std::size_t offset) const {
  return message("{}:{}", path, 1 + std::ranges::count(content.substr(0, offset), '\n'));
}

void YamlText::fail(std::size_t offset, std::size_t width, std::string_view problem) const {
  constexpr std::size_t kReach = 100;
  const std::string_view all = content;
  // The end of the file is shown as the end of its last line.
  offset = std::min(offset, all.find_last_not_of('\n') + 1);
  const std::size_t line_start = all.substr(0, offset).rfind('\n') + 1;
  const std::size_t line_end = std::min(all.find('\n', offset), all.size());
  std::size_t from = std::max(line_start, offset - std::min(offset, kReach));
  std::size_t to = std::min(line_end, offset + kReach);
  while (from < offset && continues_character(all[from])) ++from;
  while (to < line_end && continues_character(all[to])) ++to;

  std::string quoted = hide_passwords(std::string(all.substr(line_start, line_end - line_start)))
                           .substr(from - line_start, to - from);
  std::ranges::replace(quoted, '\t', ' ');
  const std::string line = std::to_string(1 + std::ranges::count(all.substr(0, offset), '\n'));
  const std::size_t marks = count_characters(all.substr(offset, std::min(width, to - offset)));
  const char* hint =
      quoted.contains(kNoBreakSpace) ? " The line holds a no-break space: retype its spaces." : "";
  throw LocatedError(message("{}:{}: {}{}\n  {} | {}\n  {} | {}{}", path, line, problem, hint, line,
                             quoted, std::string(line.size(), ' '),
                             std::string(count_characters(all.substr(from, offset - from)), ' '),
                             std::string(std::max<std::size_t>(marks, 1), '^')));
}

std::shared_ptr<const YamlText> read_yaml_text(const std::string& path) {
  return yaml_text_of(path, read_capped(path));
}

std::shared_ptr<const YamlText> yaml_text_of(const std::string& path, std::string_view given) {
  const std::string bytes = to_utf8(given);
  refuse_if_not_text(path, bytes);
  YamlText file{.path = path};
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != '\r') {
      file.content += bytes[at];
    } else if (bytes[at + 1] != '\n') {
      file.content += '\n';
    }
  }
  return std::make_shared<const YamlText>(std::move(file));
}

}  // namespace millrace
