#include "io/messages/message_encoder.h"

#include <algorithm>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/schema.h"
#include "io/messages/proto_type.h"

namespace millrace {
namespace {

using Syntax = PayloadFormat::Syntax;

/// Bytes as they are, and anything else as text. It may be written in `scratch`.
std::string_view bytes_of(const arrow::Array& column, RowId row, std::string& scratch) {
  if (kind_of(*column.type()) == Kind::bytes) {
    return static_cast<const arrow::BinaryArray&>(column).GetView(row);
  }
  scratch.clear();
  write_plain_value(column, row, scratch);
  return scratch;
}

void check_fit(const arrow::Schema& payload, const ProtoType& proto, const std::string& name) {
  const std::vector<std::string> known = parse_schema(proto.schema())->field_names();
  for (const std::string& field : payload.field_names()) {
    if (std::ranges::contains(known, field)) continue;
    throw PipelineError(
        message("the message `{}` has no field `{}`. {}", name, field, did_you_mean(field, known)),
        name);
  }
}

}  // namespace

MessageEncoder::MessageEncoder(const MessageWriting& options, const arrow::Schema& schema)
    : attributes_(field_indices(schema, options.fields.attributes)),
      proto_(proto_type_of(options.format)),
      is_one_field_(options.format.syntax == Syntax::raw ||
                    options.format.syntax == Syntax::string) {
  if (!options.fields.key.empty()) key_ = field_index(schema, options.fields.key);
  if (const std::string& name = options.fields.publish_time; !name.empty()) {
    publish_time_ = field_index(schema, name);
    if (kind_of(*schema.field(*publish_time_)->type()) != Kind::timestamp) {
      throw PipelineError(message("`{}` dates the messages, so it must be a TIMESTAMP.", name),
                          name);
    }
  }
  arrow::FieldVector fields;
  for (int index = 0; index < schema.num_fields(); ++index) {
    const bool is_envelope = index == key_ || index == publish_time_;
    if (std::ranges::contains(attributes_, index) || (is_one_field_ && is_envelope)) continue;
    payload_.push_back(index);
    fields.push_back(schema.field(index));
  }
  const arrow::Schema payload(std::move(fields));
  if (proto_) check_fit(payload, *proto_, options.format.message_name);
  if (!is_one_field_) {
    const bool is_csv = options.format.syntax == Syntax::csv;
    lines_.emplace(Encoding{is_csv ? OutputFormat::csv : OutputFormat::json, options.delimiter},
                   payload);
  } else if (payload_.size() != 1) {
    throw PipelineError(message("a RAW or STRING payload is one field, and these rows have {} "
                                "({}). Make one with MapToFields, or write JSON.",
                                payload_.size(), join(payload.field_names())),
                        "format");
  }
}

Messages MessageEncoder::encode(const Batch& batch, std::int64_t first_position,
                                std::vector<Rejection>& rejections) const {
  const arrow::ArrayVector& columns = batch.columns->columns();
  const arrow::ArrayVector payload = batch.project(payload_).columns->columns();
  Messages messages;
  std::string text;
  const auto keep = [&](const arrow::Array& column, RowId row) {
    return column.IsNull(row) ? std::nullopt
                              : std::optional(messages.keep(bytes_of(column, row, text)));
  };
  for (const RowId row : batch.rows()) {
    Messages::Message made{.position = first_position + row};
    if (is_one_field_) {
      made.payload = keep(*payload.front(), row);
    } else {
      text.clear();
      lines_->write(payload, row, text);
      if (proto_) {
        ProtoType::Translated bytes = proto_->from_json(text);
        if (!bytes) {
          rejections.push_back({row, Failure::rejected, std::move(bytes.error())});
          continue;
        }
        text = *std::move(bytes);
      }
      made.payload = messages.keep(text);
    }
    if (key_) made.key = keep(*columns[*key_], row);
    if (publish_time_ && columns[*publish_time_]->IsValid(row)) {
      made.published = columns[*publish_time_]->data()->GetValues<Timestamp>(1)[row];
    }
    messages.add(made);
    for (const int index : attributes_) {
      if (columns[index]->IsNull(row)) continue;
      messages.add_attribute(batch.columns->column_name(index),
                             bytes_of(*columns[index], row, text));
    }
  }
  return messages;
}

}  // namespace millrace
