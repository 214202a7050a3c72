#include "data/types.h"

#include <utility>

#include <arrow/type.h>

#include "base/invariant.h"
#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

std::string describe(const arrow::FieldVector& fields, std::string_view between) {
  std::vector<std::string> parts;
  for (const auto& field : fields) {
    parts.push_back(message("{}{}{}", field->name(), between, type_name(*field->type())));
  }
  return join(parts);
}

}  // namespace

Kind kind_of(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL: return Kind::boolean;
    case arrow::Type::INT64: return Kind::integer;
    case arrow::Type::DOUBLE: return Kind::real;
    case arrow::Type::DECIMAL128: return Kind::decimal;
    case arrow::Type::STRING: return Kind::text;
    case arrow::Type::BINARY: return Kind::bytes;
    case arrow::Type::DATE32: return Kind::date;
    case arrow::Type::TIME64: return Kind::time;
    case arrow::Type::TIMESTAMP: return Kind::timestamp;
    case arrow::Type::STRUCT: return Kind::record;
    case arrow::Type::LIST: return Kind::list;
    default: invariant_broken("every column has one of our types", std::source_location::current());
  }
}

const TypePtr& timestamp_type() {
  static const TypePtr type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  return type;
}

std::string type_name(const arrow::DataType& type) {
  switch (kind_of(type)) {
    case Kind::boolean: return "BOOL";
    case Kind::integer: return "INT64";
    case Kind::real: return "FLOAT64";
    case Kind::decimal: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return message("NUMERIC({}, {})", decimal.precision(), decimal.scale());
    }
    case Kind::text: return "STRING";
    case Kind::bytes: return "BYTES";
    case Kind::date: return "DATE";
    case Kind::time: return "TIME";
    case Kind::timestamp: return "TIMESTAMP";
    case Kind::record: return message("STRUCT<{}>", describe(type.fields(), " "));
    case Kind::list: return message("ARRAY<{}>", type_name(*type.field(0)->type()));
  }
  std::unreachable();
}

std::string describe(const arrow::Schema& schema) { return describe(schema.fields(), ":"); }

int field_index(const arrow::Schema& schema, std::string_view name) {
  const int index = schema.GetFieldIndex(std::string(name));
  if (index >= 0) return index;
  throw PipelineError(
      message("there is no field `{}`. {}", name, did_you_mean(name, schema.field_names())),
      std::string(name));
}

std::vector<int> field_indices(const arrow::Schema& schema, const std::vector<std::string>& names) {
  std::vector<int> indices;
  indices.reserve(names.size());
  for (const std::string& name : names) indices.push_back(field_index(schema, name));
  return indices;
}

}  // namespace millrace
