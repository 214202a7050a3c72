#include "io/bigquery/columns.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/characters.h"
#include "base/text.h"
#include "millrace/errors.h"

namespace millrace::bigquery {
namespace {

constexpr int kNumericScale = 9;
constexpr int kNumericWholeDigits = 29;
constexpr int kBigNumericScale = 38;

bool is_list(const arrow::DataType& type) { return type.id() == arrow::Type::LIST; }

const arrow::DataType& item_of(const arrow::DataType& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a schema owns every type.
  return is_list(type) ? *type.field(0)->type() : type;
}

std::string type_for(const arrow::DataType& item) {
  switch (item.id()) {
    // BigQuery has no arrays of arrays. The one extension is a schema's JSON.
    case arrow::Type::LIST:
    case arrow::Type::EXTENSION: return "JSON";
    case arrow::Type::STRUCT: return "STRUCT";
    case arrow::Type::TIMESTAMP: return "TIMESTAMP";
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(item);
      const bool is_small = decimal.scale() <= kNumericScale &&
                            decimal.precision() - decimal.scale() <= kNumericWholeDigits;
      return is_small ? "NUMERIC" : "BIGNUMERIC";
    }
    default: return type_name(item);
  }
}

std::string spelled(const Column& column) {
  std::vector<std::string> fields;
  fields.reserve(column.fields.size());
  for (const Column& field : column.fields) fields.push_back(field.name + " " + spelled(field));
  const std::string item = fields.empty() ? column.type : message("STRUCT<{}>", join(fields));
  return column.repeated ? message("ARRAY<{}>", item) : item;
}

bool takes_scalar(const Column& column, const arrow::DataType& type) {
  const Kind kind = kind_of(type);
  if (column.type.ends_with("NUMERIC") && kind == Kind::decimal) {
    const int scale = column.type == "NUMERIC" ? kNumericScale : kBigNumericScale;
    return static_cast<const arrow::DecimalType&>(type).scale() <= column.scale.value_or(scale);
  }
  return column.type == type_for(type) ||
         (column.type.ends_with("NUMERIC") && kind == Kind::integer) ||
         (column.type == "GEOGRAPHY" && kind == Kind::text) ||
         (column.type == "DATETIME" && kind == Kind::timestamp);
}

std::optional<Column> fit(const arrow::DataType& type, Column column) {
  if (column.repeated && !is_list(type)) return std::nullopt;
  const arrow::DataType& item = column.repeated ? item_of(type) : type;
  if (column.type == "JSON" && (item.num_fields() > 0 || kind_of(item) == Kind::text))
    return column;
  if (!takes_scalar(column, item) || std::ssize(column.fields) != item.num_fields()) {
    return std::nullopt;
  }
  const Columns stored = std::exchange(column.fields, {});
  for (const auto& field : item.fields()) {
    const auto namesake = std::ranges::find(stored, to_lower(field->name()),
                                            [](const Column& each) { return to_lower(each.name); });
    auto fitted = namesake == stored.end() ? std::nullopt : fit(*field->type(), *namesake);
    if (!fitted) return std::nullopt;
    column.fields.push_back(*std::move(fitted));
  }
  return column;
}

}  // namespace

Column column_for(const arrow::Field& field) {
  const std::string& name = field.name();
  if (!std::ranges::all_of(name, is_word_letter) || (name[0] >= '0' && name[0] <= '9')) {
    throw PipelineError(
        message("a field bound for BigQuery needs a name of ASCII letters, digits and `_` that "
                "does not begin with a digit. Rename `{}` with MapToFields.",
                name));
  }
  const bool repeated = is_list(*field.type());
  Column column{.name = name,
                .type = type_for(item_of(*field.type())),
                .required = !field.nullable() && !repeated,
                .repeated = repeated};
  if (column.type == "STRUCT") {
    for (const auto& each : item_of(*field.type()).fields()) {
      column.fields.push_back(column_for(*each));
    }
  }
  return column;
}

std::vector<std::optional<Column>> fit_columns(const arrow::Schema& rows, const Columns& stored,
                                               ColumnRules rules) {
  std::vector<StoredColumn> summaries;
  for (const Column& column : stored) {
    summaries.push_back({column.name, spelled(column), column.has_default});
  }
  rules.takes = [&](const arrow::Field& field, std::size_t column) {
    return fit(*field.type(), stored[column]).has_value();
  };
  const auto matches = match_columns(rows, summaries, rules);
  std::vector<std::optional<Column>> fitted(matches.size());
  for (int i = 0; i < rows.num_fields(); ++i) {
    if (matches[i]) fitted[i] = fit(*rows.field(i)->type(), stored[*matches[i]]);
  }
  return fitted;
}

}  // namespace millrace::bigquery
