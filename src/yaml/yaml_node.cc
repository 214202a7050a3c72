#include "yaml/yaml_node.h"

#include <algorithm>

#include "base/letters.h"
#include "base/text.h"
#include "yaml/config.h"
#include "yaml/secrets.h"

namespace millrace {
namespace {

std::size_t find_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    const bool starts = at == 0 || !is_word_letter(text[at - 1]) || !is_word_letter(word.front());
    const bool ends =
        end == text.size() || !is_word_letter(text[end]) || !is_word_letter(word.back());
    if (starts && ends) return at;
  }
  return std::string_view::npos;
}

/// The first scalar or key in `node` that `matches`.
const YamlNode* find_scalar(const YamlNode& node, const auto& matches) {
  if (node.form == YamlNode::Form::scalar) return matches(node.text) ? &node : nullptr;
  for (const YamlNode::Ptr& item : node.items) {
    if (const YamlNode* found = find_scalar(*item, matches)) return found;
  }
  for (const auto& [key, value] : node.members) {
    if (const YamlNode* found = find_scalar(*value, matches)) return found;
    if (matches(key->text)) return key.get();
  }
  return nullptr;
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

void YamlNode::fail(std::string_view problem, std::string_view culprit) const {
  const YamlNode* holder = nullptr;
  if (!culprit.empty()) {
    holder = find_scalar(*this, [&](std::string_view each) { return each == culprit; });
    if (holder == nullptr) {
      holder = find_scalar(*this, [&](std::string_view each) {
        return find_word(each, culprit) != std::string_view::npos;
      });
    }
  }
  if (holder == nullptr) file->fail(offset, text.size(), problem);

  // Quotes and indentation make a scalar longer in the file than its text.
  const std::string_view written =
      std::string_view(file->content).substr(holder->offset, 4 * holder->text.size() + 80);
  const std::size_t at = find_word(written, culprit);
  if (at == std::string_view::npos) holder->fail(problem);
  file->fail(holder->offset + at, culprit.size(), problem);
}

}  // namespace millrace
