#include "yaml/yaml_node.h"

#include "base/characters.h"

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
