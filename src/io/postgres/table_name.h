#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "millrace/errors.h"
#include "sql/quote.h"

namespace millrace::postgres {

/// The server would cut a longer name short without a word.
inline constexpr std::size_t kLongestName = 63;

struct TableName {
  /// Empty if the session's search path decides.
  std::string schema;
  std::string name;

  /// As SQL reads `name` or `schema.name`: in lower case, except between double quotes.
  static TableName parse(const std::string& text) {
    std::vector<std::string> parts(1);
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '"') {
        if (!quoted && at > 0 && text[at - 1] == '"') parts.back() += '"';
        quoted = !quoted;
      } else if (text[at] == '.' && !quoted) {
        parts.emplace_back();
      } else {
        parts.back() += quoted ? text.substr(at, 1) : to_lower(text.substr(at, 1));
      }
    }
    if (quoted || parts.size() > 2 || parts.front().empty() || parts.back().empty() ||
        parts.back().size() > kLongestName || text.contains('\0')) {
      throw PipelineError(
          message("`{}` is not a table's name. Write `name` or `schema.name`, of at most {} bytes.",
                  text, kLongestName),
          text);
    }
    return {parts.size() == 2 ? parts.front() : "", parts.back()};
  }

  std::string sql() const {
    return (schema.empty() ? "" : sql::quote_name(schema) + ".") + sql::quote_name(name);
  }
};

}  // namespace millrace::postgres
