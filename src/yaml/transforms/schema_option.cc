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

SchemaPtr schema_in(const Config& schema) {
  if (!schema) return nullptr;
  std::string text = schema.is_scalar() ? schema.text() : schema.json();
  if (text.ends_with(".json")) {
    if (!local_disk().exists(text)) schema.fail(message("there is no schema file `{}`", text));
    text = to_utf8(local_disk().read(text));
  }
  return schema.blame([&] { return parse_schema(text); });
}

}  // namespace millrace
