#include "formats/schema.h"

#include <algorithm>
#include <set>

#include <arrow/extension/json.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/text.h"
#include "formats/json_schema.h"
#include "formats/read_options.h"
#include "formats/scanner.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr int kMaxPrecision = 38;
constexpr int kDefaultScale = 9;

struct NamedType {
  TypePtr type;
  std::vector<std::string> names;
};

const std::vector<NamedType>& named_types() {
  using arrow::TimeUnit;
  static const std::vector<NamedType> types{
      {arrow::utf8(), {"STRING", "TEXT", "VARCHAR", "GEOGRAPHY"}},
      {arrow::int64(), {"INT64", "INTEGER", "INT", "BIGINT", "SMALLINT", "TINYINT"}},
      {arrow::float64(), {"FLOAT64", "FLOAT", "DOUBLE"}},
      {arrow::decimal128(kMaxPrecision, kDefaultScale), {"NUMERIC", "DECIMAL"}},
      {arrow::decimal128(kMaxPrecision, 2 * kDefaultScale), {"BIGNUMERIC", "BIGDECIMAL"}},
      {arrow::boolean(), {"BOOL", "BOOLEAN"}},
      {arrow::binary(), {"BYTES"}},
      {arrow::date32(), {"DATE"}},
      {arrow::time64(TimeUnit::MICRO), {"TIME"}},
      {timestamp_type(), {"TIMESTAMP", "DATETIME"}},
      {arrow::timestamp(TimeUnit::SECOND), {"TIMESTAMP_SECONDS"}},
      {arrow::timestamp(TimeUnit::MILLI), {"TIMESTAMP_MILLIS"}},
      {arrow::timestamp(TimeUnit::MICRO), {"TIMESTAMP_MICROS"}},
      {arrow::timestamp(TimeUnit::NANO), {"TIMESTAMP_NANOS"}},
      {arrow::extension::json(), {"JSON"}}};
  return types;
}

TypePtr type_named(std::string_view name) {
  std::vector<std::string> choices{"ARRAY", "STRUCT"};
  for (const NamedType& named : named_types()) {
    const auto matches = [&](const std::string& known) { return same_word(known, name); };
    if (std::ranges::any_of(named.names, matches)) return named.type;
    choices.push_back(named.names.front());
  }
  throw PipelineError(message("there is no type `{}`. {}", name, did_you_mean(name, choices)),
                      std::string(name));
}

/// Reads `name:TYPE, ...`.
class ShortForm {
 public:
  explicit ShortForm(std::string_view text) : in_(text) {}

  arrow::FieldVector fields(int depth) {
    arrow::FieldVector fields{field(depth)};
    while (take(',') && !at_end()) fields.push_back(field(depth));
    return fields;
  }

  TypePtr type(int depth) {
    check_schema_depth(depth);
    const std::string_view name = word();
    if (name.empty()) refuse("a type");
    if (same_word(name, "ARRAY")) {
      expect('<');
      TypePtr list = arrow::list(with_mode("item", type(depth + 1)));
      expect('>');
      return list;
    }
    if (same_word(name, "STRUCT") || same_word(name, "RECORD")) {
      expect('<');
      TypePtr record = arrow::struct_(fields(depth + 1));
      expect('>');
      return record;
    }
    TypePtr named = type_named(name);
    if (!take('(')) return named;
    const int precision = number();
    const int scale = take(',') ? number() : 0;
    expect(')');
    // The length in STRING(10) does not change how a value is read.
    return named->id() == arrow::Type::DECIMAL128 ? decimal_type(precision, scale) : named;
  }

  void expect_end() {
    if (!at_end()) refuse("a comma or the end");
  }

 private:
  std::shared_ptr<arrow::Field> field(int depth) {
    std::string name(field_name());
    if (name.empty()) refuse("a field's name");
    const bool typed = take(':') || (!at_end() && in_.peek() != ',');
    return with_mode(std::move(name), typed ? type(depth) : arrow::utf8());
  }

  /// A name that a colon follows may hold spaces, as those in a spreadsheet's header do.
  std::string_view field_name() {
    if (take('`')) {
      const std::string_view name = in_.take_while([](char letter) { return letter != '`'; });
      expect('`');
      return name;
    }
    const std::size_t stop = in_.rest().find_first_of(":,<>");
    if (stop == std::string_view::npos || in_.rest()[stop] != ':') return word();
    return trimmed(in_.take_while([](char letter) { return letter != ':'; }));
  }

  std::shared_ptr<arrow::Field> with_mode(std::string name, TypePtr type) {
    const Scanner before = in_;
    const std::string_view mode = word();
    if (same_word(mode, "REPEATED")) return arrow::field(std::move(name), arrow::list(type));
    const bool required =
        same_word(mode, "REQUIRED") || (same_word(mode, "NOT") && same_word(word(), "NULL"));
    if (!required && !same_word(mode, "NULLABLE")) in_ = before;
    return arrow::field(std::move(name), std::move(type), !required);
  }

  std::string_view word() {
    in_.take_while(is_space);
    return in_.take_while([](char letter) {
      return !is_space(letter) && !std::string_view(":,<>()").contains(letter);
    });
  }

  int number() {
    in_.take_while(is_space);
    const std::optional<int> value = in_.take_number(1, 9);
    if (!value) refuse("a number");
    return *value;
  }

  bool at_end() {
    in_.take_while(is_space);
    return in_.done();
  }
  bool take(char letter) { return !at_end() && in_.take(letter); }
  void expect(char letter) {
    if (!take(letter)) refuse(message("`{}`", std::string(1, letter)));
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    const std::string found = in_.done() ? "its end" : message("`{}`", excerpt(in_.rest()));
    throw PipelineError(message("the schema needs {} at {}. Write it like `id:INT64 NOT NULL, "
                                "tags:ARRAY<STRING>, geo:STRUCT<lat FLOAT64, lon FLOAT64>`.",
                                wanted, found),
                        std::string(in_.rest().substr(0, in_.rest().find_first_of(" ,"))));
  }

  Scanner in_;
};

void check_names(const arrow::FieldVector& fields) {
  std::set<std::string_view> names;
  for (const auto& field : fields) {
    if (!names.insert(field->name()).second) {
      throw PipelineError(message("the schema has two fields named `{}`", field->name()),
                          field->name());
    }
    check_names(field->type()->fields());
  }
}

TypePtr widened_list(const TypePtr& item) {
  const TypePtr wide = widened(item);
  return wide ? arrow::list(wide) : nullptr;
}

TypePtr widened_record(const arrow::FieldVector& fields) {
  arrow::FieldVector wide;
  for (const auto& field : fields) {
    TypePtr type = widened(field->type());
    if (!type) return nullptr;
    wide.push_back(arrow::field(field->name(), std::move(type)));
  }
  return arrow::struct_(wide);
}

}  // namespace

TypePtr decimal_type(int precision, int scale) {
  if (precision < 1 || precision > kMaxPrecision || scale < 0 || scale > precision) {
    throw PipelineError(message("NUMERIC({}, {}) cannot be: it has 1 to {} digits, and no more "
                                "than that after the point",
                                precision, scale, kMaxPrecision),
                        "NUMERIC");
  }
  return arrow::decimal128(precision, scale);
}

void check_schema_depth(int depth) {
  if (depth > kMaxNesting) {
    throw PipelineError(
        message("the schema is nested more than {} deep, or refers to itself. "
                "Declare the deep part as JSON.",
                kMaxNesting));
  }
}

SchemaPtr parse_schema(std::string_view text) {
  text = trimmed(without_bom(text));
  arrow::FieldVector fields;
  if (text.starts_with('{') || text.starts_with('[')) {
    fields = fields_from_json(text);
  } else {
    ShortForm form(text);
    fields = form.fields(1);
    form.expect_end();
  }
  if (count_fields(fields) > kMaxFields) {
    throw PipelineError(message("the schema has more than {} fields", kMaxFields));
  }
  check_names(fields);
  return arrow::schema(std::move(fields));
}

std::int64_t count_fields(const arrow::FieldVector& fields) {
  std::int64_t count = 0;
  for (const auto& field : fields) {
    const arrow::DataType& type = *field->type();
    count += count_fields(type.fields()) + (type.id() == arrow::Type::LIST ? 0 : 1);
  }
  return count;
}

TypePtr parse_type(std::string_view text) {
  ShortForm form(text);
  TypePtr type = form.type(1);
  form.expect_end();
  return type;
}

TypePtr widened(const TypePtr& type) {
  using arrow::Type;
  const Type::type id = type->id();
  if (id == Type::UINT64) return arrow::decimal128(20, 0);
  if (arrow::is_integer(id) || id == Type::DURATION) return arrow::int64();
  if (arrow::is_floating(id)) return arrow::float64();
  if (arrow::is_string(id) || id == Type::STRING_VIEW || id == Type::NA) return arrow::utf8();
  if (arrow::is_binary(id) || id == Type::BINARY_VIEW || id == Type::FIXED_SIZE_BINARY) {
    return arrow::binary();
  }
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    if (decimal.precision() > kMaxPrecision) return arrow::utf8();
    return arrow::decimal128(decimal.precision(), decimal.scale());
  }
  if (arrow::is_list(id) || id == Type::MAP) return widened_list(type->field(0)->type());
  switch (id) {
    case Type::BOOL: return type;
    case Type::DATE32:
    case Type::DATE64: return arrow::date32();
    case Type::TIME32:
    case Type::TIME64: return arrow::time64(arrow::TimeUnit::MICRO);
    case Type::TIMESTAMP: return timestamp_type();
    case Type::STRUCT: return widened_record(type->fields());
    case Type::DICTIONARY:
      return widened(static_cast<const arrow::DictionaryType&>(*type).value_type());
    case Type::EXTENSION:
      return widened(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    default: return nullptr;
  }
}

SchemaPtr widened(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    if (!widened(field->type())) {
      throw PipelineError(message("the field `{}` is a {}, which Millrace cannot read",
                                  field->name(), field->type()->ToString()),
                          field->name());
    }
  }
  return arrow::schema(widened_record(schema.fields())->fields());
}

}  // namespace millrace
