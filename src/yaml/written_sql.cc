#include "yaml/written_sql.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>
#include <utility>

#include "base/characters.h"
#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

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

/// The `$$` or `$tag$` that `text` begins with, or nothing. `$1` is a parameter.
std::string_view dollar_quote_at(std::string_view text) {
  if (!text.starts_with('$')) return {};
  const std::string_view tag(text.begin() + 1,
                             std::ranges::find_if_not(text.substr(1), is_word_letter));
  const bool is_quote =
      text.substr(1 + tag.size()).starts_with('$') && tag.find_first_of("0123456789") != 0;
  return is_quote ? text.substr(0, tag.size() + 2) : "";
}

/// Follows SQL's quotes and comments as it copies them.
class SqlWriter {
 public:
  enum class Equality : bool { as_written, null_safe };

  explicit SqlWriter(Equality equality = Equality::as_written) : equality_(equality) {}

  void add_sql(std::string_view written) {
    while (!written.empty())
      written.remove_prefix(closer_.empty() ? open(written) : go_on(written));
  }

  /// Throws where no spelling is safe.
  void add_value(std::string_view value) {
    if (closer_.empty()) {
      // The space keeps a minus sign from joining one before it into a comment.
      sql_ += is_sql_constant(value) ? message(value.starts_with('-') ? " {}" : "{}", value)
                                     : message(" '{}'", doubling('\'', value));
    } else if (closer_ == "\"" || closer_ == "`") {
      sql_ += doubling('"', value);
    } else if (closer_ == "'") {
      sql_ += doubling('\'', backslashes_ ? doubling('\\', value) : std::string(value));
    } else if (closer_.starts_with('$')) {
      throw PipelineError("a variable cannot go between dollar quotes. Use single quotes.");
    }
  }

  const std::string& sql() const { return sql_; }

 private:
  // Each of these returns how many bytes of `rest` it took.

  std::size_t copy(std::string_view rest, std::size_t count) {
    sql_ += rest.substr(0, count);
    return std::min(count, rest.size());
  }

  std::size_t respell(std::string_view spelling) {
    sql_ += spelling;
    return 1;
  }

  std::size_t open(std::string_view rest) {
    if (equality_ == Equality::null_safe && (rest.starts_with("==") || rest.starts_with("!="))) {
      if (!sql_.ends_with(' ')) sql_ += ' ';
      sql_ += rest[0] == '=' ? "IS NOT DISTINCT FROM " : "IS DISTINCT FROM ";
      return std::min(rest.find_first_not_of(' ', 2), rest.size());
    }
    if (rest.starts_with("--") || rest.starts_with("/*")) {
      closer_ = rest[0] == '-' ? "\n" : "*/";
      return copy(rest, 2);
    }
    closer_ =
        std::string_view("'\"`").contains(rest[0]) ? rest.substr(0, 1) : dollar_quote_at(rest);
    const std::size_t size = sql_.size();
    backslashes_ = closer_ == "'" && (sql_.ends_with('e') || sql_.ends_with('E')) &&
                   (size == 1 || !is_word_letter(sql_[size - 2]));
    return closer_ == "`" ? respell("\"") : copy(rest, std::max<std::size_t>(closer_.size(), 1));
  }

  std::size_t go_on(std::string_view rest) {
    if ((backslashes_ && rest[0] == '\\') || (closer_ == "'" && rest.starts_with("''"))) {
      return copy(rest, 2);
    }
    if (closer_ == "`" && rest[0] == '"') return respell("\"\"");
    // Block comments nest.
    if (closer_ == "*/" &&
        (rest.starts_with("/*") || (inner_comments_ > 0 && rest.starts_with("*/")))) {
      inner_comments_ += rest[0] == '/' ? 1 : -1;
      return copy(rest, 2);
    }
    if (!rest.starts_with(closer_)) return copy(rest, 1);
    const std::string closed = std::exchange(closer_, {});
    return closed == "`" ? respell("\"") : copy(rest, closed.size());
  }

  Equality equality_;
  std::string sql_;
  /// What ends the quote or comment that is open, if one is.
  std::string closer_;
  /// It is an E'...' string.
  bool backslashes_ = false;
  int inner_comments_ = 0;
};

}  // namespace

std::string as_sql(const std::vector<std::string>& pieces) {
  SqlWriter writer;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    at % 2 == 0 ? writer.add_sql(pieces[at]) : writer.add_value(pieces[at]);
  }
  return writer.sql();
}

std::string with_generic_equality(std::string_view sql) {
  SqlWriter writer(SqlWriter::Equality::null_safe);
  writer.add_sql(sql);
  return writer.sql();
}

}  // namespace millrace
