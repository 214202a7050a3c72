#include "data/field_path.h"

#include <ranges>

#include <arrow/type.h>

namespace millrace {

std::vector<int> field_path(const arrow::Schema& schema, std::string_view name) {
  if (!name.contains('.') || schema.GetFieldIndex(name) >= 0) return {field_index(schema, name)};
  std::vector<int> path;
  arrow::FieldVector fields = schema.fields();
  for (const auto part : std::views::split(name, '.')) {
    path.push_back(field_index(arrow::Schema(fields), std::string_view(part)));
    const TypePtr type = fields[path.back()]->type();
    fields = kind_of(*type) == Kind::record ? type->fields() : arrow::FieldVector();
  }
  return path;
}

}  // namespace millrace
