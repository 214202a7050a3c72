#include "sql/quote.h"

#include <map>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace::sql {
namespace {

std::string enclose(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char letter : text) quoted.append(letter == quote ? 2 : 1, letter);
  return quoted + quote;
}

}  // namespace

std::string quote_name(std::string_view name) { return enclose(name, '"'); }

std::string quote_text(std::string_view text) {
  // A query ends at its first NUL.
  const std::size_t nul = text.find('\0');
  if (nul == std::string_view::npos) return enclose(text, '\'');
  return message("({} || chr(0) || {})", quote_text(text.substr(0, nul)),
                 quote_text(text.substr(nul + 1)));
}

std::string type_sql(const arrow::DataType& type) {
  switch (kind_of(type)) {
    case Kind::boolean: return "BOOLEAN";
    case Kind::integer: return "BIGINT";
    case Kind::real: return "DOUBLE";
    case Kind::decimal: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return message("DECIMAL({},{})", decimal.precision(), decimal.scale());
    }
    case Kind::text: return "VARCHAR";
    case Kind::bytes: return "BLOB";
    case Kind::date: return "DATE";
    case Kind::time: return "TIME";
    case Kind::timestamp: return "TIMESTAMP";
    case Kind::record: {
      std::vector<std::string> members;
      for (const auto& field : type.fields()) {
        members.push_back(message("{} {}", quote_name(field->name()), type_sql(*field->type())));
      }
      return message("STRUCT({})", join(members));
    }
    case Kind::list: return type_sql(*type.field(0)->type()) + "[]";
  }
  std::unreachable();
}

void require_distinct_names(const arrow::FieldVector& fields, std::string_view system) {
  std::map<std::string, std::string> seen;
  for (const auto& field : fields) {
    const auto [earlier, is_new] = seen.emplace(to_lower(field->name()), field->name());
    if (!is_new) {
      throw PipelineError(message("{} ignores case, so it cannot tell the fields `{}` and `{}` "
                                  "apart. Rename or drop one of them with MapToFields.",
                                  system, earlier->second, field->name()),
                          field->name());
    }
    require_distinct_names(field->type()->fields(), system);
  }
}

}  // namespace millrace::sql
