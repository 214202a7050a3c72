#include "io/postgres/types.h"

#include <algorithm>
#include <array>
#include <optional>

#include <arrow/type.h>

#include "base/text.h"

namespace millrace::postgres {
namespace {

constexpr int kMaxPrecision = 38;
/// For a numeric that declares no scale: that of the schemas' NUMERIC.
constexpr int kDefaultScale = 9;

struct BuiltIn {
  Oid id;
  const char* name;
  Kind kind;
};

/// The first of each kind is the one that new columns get.
constexpr auto kBuiltIns =
    std::to_array<BuiltIn>({{oid::kBool, "boolean", Kind::boolean},
                            {oid::kInt8, "bigint", Kind::integer},
                            {oid::kInt4, "integer", Kind::integer},
                            {oid::kInt2, "smallint", Kind::integer},
                            {oid::kFloat8, "double precision", Kind::real},
                            {oid::kFloat4, "real", Kind::real},
                            {oid::kNumeric, "numeric", Kind::decimal},
                            {oid::kText, "text", Kind::text},
                            {oid::kVarchar, "varchar", Kind::text},
                            {oid::kBpchar, "bpchar", Kind::text},
                            {oid::kBytea, "bytea", Kind::bytes},
                            {oid::kDate, "date", Kind::date},
                            {oid::kTime, "time", Kind::time},
                            {oid::kTimestamptz, "timestamptz", Kind::timestamp},
                            {oid::kTimestamp, "timestamp", Kind::timestamp},
                            {oid::kJsonb, "jsonb", Kind::record},
                            {oid::kJson, "json", Kind::record}});

/// Nothing for a type that travels as text, such as a uuid or an enum.
std::optional<Kind> kind_in(const Column& column) {
  const auto* found = std::ranges::find(kBuiltIns, column.type.scalar, &BuiltIn::id);
  return found == kBuiltIns.end() ? std::nullopt : std::optional(found->kind);
}

bool is_nested(const arrow::DataType& type) { return type.num_fields() > 0; }

/// A Postgres array is a grid of plain values, so any other list is kept as JSON.
bool is_flat_list(const arrow::DataType& type) {
  return kind_of(type) == Kind::list && !is_nested(*type.field(0)->type());
}

const arrow::DataType& scalar_of(const arrow::DataType& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a schema owns every type.
  return is_flat_list(type) ? *type.field(0)->type() : type;
}

WireType natural_type(const arrow::DataType& type) {
  const Kind kind = is_nested(scalar_of(type)) ? Kind::record : kind_of(scalar_of(type));
  return {std::ranges::find(kBuiltIns, kind, &BuiltIn::kind)->id, is_flat_list(type)};
}

bool holds_json(const Column& column) {
  return !column.type.is_array && kind_in(column) == Kind::record;
}

struct Digits {
  int precision;
  int scale;
};

std::optional<Digits> digits_of(const Column& numeric) {
  if (numeric.modifier < 0) return std::nullopt;
  // After a header's size: the precision in the high half, then a signed scale of eleven bits.
  const int packed = numeric.modifier - 4;
  return Digits{packed >> 16, ((packed & 0x7ff) ^ 0x400) - 0x400};
}

TypePtr default_scalar(const Column& column) {
  switch (kind_in(column).value_or(Kind::text)) {
    case Kind::boolean: return arrow::boolean();
    case Kind::integer: return arrow::int64();
    case Kind::real: return arrow::float64();
    case Kind::bytes: return arrow::binary();
    case Kind::date: return arrow::date32();
    case Kind::time: return arrow::time64(arrow::TimeUnit::MICRO);
    case Kind::timestamp: return timestamp_type();
    case Kind::decimal: {
      const auto [precision, scale] =
          digits_of(column).value_or(Digits{kMaxPrecision, kDefaultScale});
      const bool fits = precision <= kMaxPrecision && scale >= 0 && scale <= precision;
      return fits ? arrow::decimal128(precision, scale) : arrow::utf8();
    }
    default: return arrow::utf8();
  }
}

}  // namespace

std::string WireType::sql() const {
  return message("{}{}", std::ranges::find(kBuiltIns, scalar, &BuiltIn::id)->name,
                 is_array ? "[]" : "");
}

std::vector<Column> columns_of(Connection& connection, const std::string& query) {
  const std::vector<ResultColumn> described = connection.describe(query);
  std::vector<std::string> types;
  std::vector<std::string> modifiers;
  for (const ResultColumn& column : described) {
    types.push_back(std::to_string(column.type));
    modifiers.push_back(std::to_string(column.modifier));
  }
  const Connection::Answer facts = connection.run(
      "SELECT coalesce(item.oid, id), item.oid IS NOT NULL, format_type(id, modifier), "
      "format_type(id, CASE WHEN coalesce(item.oid, id) = ANY ('{bpchar, varchar, bit, varbit}'"
      "::regtype[]) THEN -1 ELSE modifier END) "
      "FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY AS c(id, modifier, n) "
      "LEFT JOIN pg_type AS item ON item.typarray = id ORDER BY n",
      {"{" + join(types) + "}", "{" + join(modifiers) + "}"});
  std::vector<Column> columns;
  for (std::size_t i = 0; i < described.size(); ++i) {
    const WireType type{static_cast<Oid>(std::stoul(facts[i][0])), facts[i][1] == "t"};
    columns.push_back({described[i].name, type, described[i].modifier, facts[i][2], facts[i][3]});
  }
  return columns;
}

TypePtr default_type(const Column& column) {
  return column.type.is_array ? arrow::list(default_scalar(column)) : default_scalar(column);
}

bool gives(const Column& column, const arrow::DataType& type) {
  if (kind_of(type) == Kind::text || (holds_json(column) && is_nested(type))) return true;
  if (is_nested(scalar_of(type)) || is_flat_list(type) != column.type.is_array) return false;
  const Kind wanted = kind_of(scalar_of(type));
  const std::optional<Kind> stored = kind_in(column);
  const bool is_exact_number = stored == Kind::integer || stored == Kind::decimal;
  return wanted == stored || wanted == Kind::text ||
         (is_exact_number && (wanted == Kind::decimal || wanted == Kind::real));
}

bool takes(const Column& column, const arrow::DataType& type) {
  if (holds_json(column)) return is_nested(type) || kind_of(type) == Kind::text;
  if (is_nested(scalar_of(type)) || is_flat_list(type) != column.type.is_array) return false;
  const arrow::DataType& scalar = scalar_of(type);
  const Kind given = kind_of(scalar);
  const std::optional<Kind> stored = kind_in(column);
  if (stored == Kind::decimal && (given == Kind::decimal || given == Kind::integer)) {
    const int scale =
        given == Kind::decimal ? static_cast<const arrow::DecimalType&>(scalar).scale() : 0;
    const std::optional<Digits> digits = digits_of(column);
    return !digits || digits->scale >= scale;
  }
  return given == stored || given == kind_of(*default_scalar(column));
}

WireType wire_type(const Column& column, const arrow::DataType& type) {
  const bool is_same_kind =
      is_flat_list(type) == column.type.is_array && kind_in(column) == kind_of(scalar_of(type));
  return is_same_kind || (holds_json(column) && is_nested(type)) ? column.type : natural_type(type);
}

std::string sql_type(const arrow::DataType& type) {
  const WireType natural = natural_type(type);
  if (natural.scalar != oid::kNumeric) return natural.sql();
  const auto& decimal = static_cast<const arrow::DecimalType&>(scalar_of(type));
  return message("numeric({}, {}){}", decimal.precision(), decimal.scale(),
                 natural.is_array ? "[]" : "");
}

}  // namespace millrace::postgres
