#include "formats/json_rows.h"

#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "formats/inference.h"
#include "formats/scanner.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

std::vector<std::string> elements_of(std::string_view json) {
  json = trimmed(json);
  if (json.starts_with('[') && json.ends_with(']')) json = json.substr(1, json.size() - 2);
  std::vector<std::string> elements;
  for (Scanner in(json);; in.skip(elements.back().size())) {
    in.take_while([](char letter) { return is_space(letter) || letter == ','; });
    if (in.done()) return elements;
    elements.emplace_back(in.rest().substr(0, json_value_size(in.rest()).value_or(json.size())));
  }
}

SchemaPtr schema_of(const std::vector<std::string>& objects, bool infer_times) {
  Inference inference({.infer_times = infer_times});
  for (const std::string& object : objects) inference.add_json(object);
  const SchemaPtr schema = inference.schema();
  return schema ? schema : arrow::schema({arrow::field("element", arrow::utf8())});
}

}  // namespace

ColumnsPtr rows_from_json(std::string_view json, SchemaPtr schema, bool infer_times) {
  const bool has_one_field = schema && schema->num_fields() == 1;
  std::string opening = "{";
  write_json_string(has_one_field ? schema->field(0)->name() : "element", opening);
  std::vector<std::string> objects = elements_of(json);
  for (std::string& element : objects) {
    if (!element.starts_with('{')) element = message("{}:{}", opening, element) + '}';
  }

  const bool inferred = !schema;
  if (inferred) schema = schema_of(objects, infer_times);
  const Decoded decoded = decode_json_objects(std::move(objects), std::move(schema), inferred);
  if (decoded.failures.empty()) return decoded.columns;
  const Rejection& first = decoded.failures.front();
  throw PipelineError(message("element {}: {}", first.row + 1, first.reason));
}

Decoded decode_json_objects(std::vector<std::string> objects, SchemaPtr schema,
                            bool schema_is_inferred) {
  const Decoding decoding({.schema = std::move(schema),
                           .unknown_fields = UnknownFields::dead_letter,
                           .max_record_bytes = 512 * kMiB},
                          schema_is_inferred);
  Origin origin;
  for (std::string& object : objects) {
    const std::size_t size = object.size();
    origin.records.push_back({.raw = {object.append(kRecordPadding, ' ').data(), size}});
  }
  Decoded decoded = make_json_decoder(decoding)->decode(std::move(origin));
  decoded.origin = {};
  return decoded;
}

}  // namespace millrace
