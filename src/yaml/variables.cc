#include "yaml/variables.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/letters.h"
#include "base/text.h"
#include "host/log.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

// Bytes that valid UTF-8 never holds.
constexpr char kOpen = '\xF8';
constexpr char kPad = '\xF9';

std::string_view leading_name(std::string_view text) {
  if (text.empty() || (text[0] >= '0' && text[0] <= '9')) return {};
  return {text.begin(), std::ranges::find_if_not(text, is_word_letter)};
}

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

bool is_sql_constant(std::string_view value) {
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  const bool is_number = error == std::errc{} && end == value.end() && std::isfinite(number);
  return is_number || value == "true" || value == "false";
}

std::string doubling(char quote, std::string_view value) {
  std::string doubled;
  for (const char letter : value) doubled.append(letter == quote ? 2 : 1, letter);
  return doubled;
}

/// Follows SQL's quotes and comments.
class SqlContext {
 public:
  void read(std::string_view sql) {
    for (std::size_t at = 0; at < sql.size();) {
      const std::string_view rest = sql.substr(at);
      if (closer_.empty()) {
        at += open(sql.substr(0, at), rest);
      } else if ((backslashes_ && rest.starts_with('\\')) ||
                 (closer_ == "'" && rest.starts_with("''"))) {
        at += 2;
      } else if (rest.starts_with(closer_)) {
        at += closer_.size();
        closer_.clear();
        backslashes_ = false;
      } else {
        ++at;
      }
    }
  }

  /// `value` as it must be written here. Throws where no spelling is safe.
  std::string spell(std::string_view value) const {
    if (closer_.empty()) {
      // The space keeps a minus sign from joining one before it into a comment.
      if (is_sql_constant(value)) return message(value.starts_with('-') ? " {}" : "{}", value);
      return message(" '{}'", doubling('\'', value));
    }
    if (closer_ == "\"") return doubling('"', value);
    if (closer_ == "'") {
      return doubling('\'', backslashes_ ? doubling('\\', value) : std::string(value));
    }
    if (!closer_.starts_with('$')) return "";
    throw PipelineError("a variable cannot go between dollar quotes. Use single quotes.");
  }

 private:
  /// Returns how many bytes it took.
  std::size_t open(std::string_view before, std::string_view rest) {
    if (rest.starts_with("--") || rest.starts_with("/*")) {
      closer_ = rest[0] == '-' ? "\n" : "*/";
      return 2;
    }
    if (rest[0] == '\'' || rest[0] == '"') {
      closer_ = rest[0];
      const std::size_t size = before.size();
      backslashes_ = rest[0] == '\'' && size > 0 && to_lower(before.substr(size - 1)) == "e" &&
                     (size == 1 || !is_word_letter(before[size - 2]));
    } else if (rest[0] == '$') {
      const std::size_t tag = 1 + leading_name(rest.substr(1)).size();
      if (rest.substr(tag).starts_with('$')) closer_ = rest.substr(0, tag + 1);
    }
    return std::max<std::size_t>(closer_.size(), 1);
  }

  /// What ends the quote or comment that is open, if one is.
  std::string closer_;
  bool backslashes_ = false;
};

}  // namespace

std::string Variables::mask(std::string_view text) const {
  std::string masked(text);
  for (std::size_t at = text.find("{{"); at != std::string_view::npos;
       at = text.find("{{", at + 1)) {
    const std::string_view inside = after_spaces(text.substr(at + 2));
    const std::string_view name = leading_name(inside);
    const std::string_view rest = after_spaces(inside.substr(name.size()));
    if (name.empty() || !rest.starts_with("}}")) continue;
    if (others_ == Others::left_alone && !values_.contains(std::string(name))) continue;
    const std::size_t size = text.size() - rest.size() + 2 - at;
    std::string word = kOpen + std::string(name);
    word.resize(size, kPad);
    masked.replace(at, size, word);
  }
  return masked;
}

bool Variables::is_masked(std::string_view scalar) { return scalar.contains(kOpen); }

void Variables::fill(YamlNode& scalar) {
  if (!is_masked(scalar.text)) return;
  const std::string masked = std::exchange(scalar.text, {});
  std::string_view rest = masked;
  for (std::size_t at = 0; (at = rest.find(kOpen)) != std::string_view::npos;) {
    const std::string name(leading_name(rest.substr(at + 1)));
    scalar.text += rest.substr(0, at);
    rest.remove_prefix(std::min(rest.find_first_not_of(kPad, at + 1 + name.size()), rest.size()));
    used_.try_emplace(name, scalar.offset);
    if (const auto value = values_.find(name); value != values_.end()) {
      const VariableValue& given = value->second;
      scalar.fillings.push_back({scalar.text.size(), given.text.size()});
      scalar.text += given.text;
      // A number in JSON is a number here too.
      scalar.plain &= !given.json.empty() && given.json == given.text;
    } else {
      scalar.unset_variable = name;
    }
  }
  scalar.text += rest;
}

void Variables::refuse_unset(const YamlText& file) const {
  std::vector<std::string> unset;
  for (const auto& [name, offset] : used_) {
    if (!values_.contains(name)) unset.push_back(name);
  }
  if (unset.empty()) return;
  const std::string& first = unset.front();
  const std::size_t braces = file.content.find("{{", used_.at(first));
  file.fail(file.content.find(first, braces), first.size(), unset_variables_message(unset));
}

void Variables::refuse_unused(const YamlText& file) const {
  // A template's own variables are made as it renders, and some may end up in comments.
  if (others_ == Others::left_alone) return;
  std::vector<std::string> names;
  names.reserve(used_.size());
  for (const auto& [name, offset] : used_) names.push_back(name);
  for (const auto& [name, value] : values_) {
    if (used_.contains(name)) continue;
    if (!value.json.empty()) {
      note_unused_variable(file.path, name);
      continue;
    }
    throw PipelineError(
        message("{} has no variable `{}`. {}", file.path, name, did_you_mean(name, names)));
  }
}

std::string unset_variables_message(const std::vector<std::string>& names) {
  return message("no value was given for `{}`. Add --var {}=...", join(names, "`, `"),
                 join(names, "=... --var "));
}

std::string as_sql(const std::vector<std::string>& pieces) {
  SqlContext context;
  std::string sql;
  for (std::size_t at = 0; at + 1 < pieces.size(); at += 2) {
    context.read(pieces[at]);
    sql.append(pieces[at]).append(context.spell(pieces[at + 1]));
  }
  return sql.append(pieces.back());
}

void note_unused_variable(const std::string& path, const std::string& name) {
  notice(message("note: {} does not use the variable `{}`.", path, name));
}

}  // namespace millrace
