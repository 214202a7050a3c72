#include "sdk/options.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/json_rows.h"

namespace millrace::detail {

OptionValues::OptionValues(const Type* type) {
  if (type != nullptr) object_.emplace(*type).reserve(1);
}

std::span<const Type::Field> OptionValues::fields() const {
  return object_ ? object_->type().fields : std::span<const Type::Field>();
}

void OptionValues::set(const Type::Field& field, std::string_view json) {
  Type only = object_->type();
  only.fields = {field};
  const SchemaPtr schema = schema_of(only, Required::yes);
  ColumnsPtr row;
  try {
    row = rows_from_json("{" + message("\"{}\":{}", field.name, json) + "}", schema);
  } catch (const PipelineError&) {
    throw PipelineError(message("`{}` is {}, and must be of type {}.", field.name, json,
                                type_name(*schema->field(0)->type())));
  }
  const auto misfits = ObjectReader(only, *schema).read_all(row, *object_);
  if (!misfits.empty()) throw PipelineError(misfits.front().reason + ".");
}

std::string OptionValues::text(const Type::Field& field) const {
  std::string text;
  write_plain_value(*to_column(*field.type, static_cast<const char*>(object()) + field.offset, 1),
                    0, text);
  return text;
}

Help help_for(const About& about, const Type::Field& field) {
  for (const Help& help : about.options) {
    if (help.field.name == field.name) return help;
  }
  return {};
}

Form form_within(const Type& type) {
  return type.form == Form::optional ? type.item->form : type.form;
}

}  // namespace millrace::detail
