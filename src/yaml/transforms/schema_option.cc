#include "yaml/transforms/schema_option.h"

#include "base/text.h"
#include "formats/schema.h"
#include "formats/transcoder.h"
#include "host/disk.h"

namespace millrace {

Option schema_option() {
  return {"schema", Option::Type::any,
          "The fields: `name:TYPE, ...`, a JSON Schema, a BigQuery schema, or the path of a .json "
          "file that holds one. Without it they are inferred."};
}

std::optional<std::string> schema_file_in(const Config& schema) {
  if (!schema.is_scalar() || !schema.text().ends_with(".json")) return std::nullopt;
  const std::string path = schema.text();
  if (!local_disk().exists(path)) schema.fail(message("there is no schema file `{}`", path));
  return to_utf8(local_disk().read(path));
}

SchemaPtr schema_in(const Config& schema) {
  if (!schema) return nullptr;
  const std::string text =
      schema_file_in(schema).value_or(schema.is_scalar() ? schema.text() : schema.json());
  return schema.blame([&] { return parse_schema(text); });
}

}  // namespace millrace
