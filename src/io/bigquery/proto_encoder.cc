#include "io/bigquery/proto_encoder.h"

#include <utility>

#include <arrow/array/array_nested.h>

#include "base/characters.h"
#include "base/text.h"
#include "data/json_text.h"

namespace millrace::bigquery {
namespace {

enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2 };

ByteWriter tagged(int number, Wire wire, std::string& out) {
  ByteWriter writer(out);
  writer.varint((static_cast<unsigned>(number) << 3U) | std::to_underlying(wire));
  return writer;
}

/// Puts the length before what has been written since `start`.
void delimit(std::size_t start, std::string& out) {
  std::string length;
  ByteWriter(length).varint(out.size() - start);
  out.insert(start, length);
}

}  // namespace

void encode_text_field(int number, std::string_view text, std::string& out) {
  tagged(number, Wire::delimited, out).text(text);
}

FieldEncoder::FieldEncoder(const arrow::Array& array, const Column& column, int number,
                           std::size_t longest)
    : array_(&array),
      view_(*array.data()),
      name_(column.name),
      required_(column.required),
      number_(number),
      longest_(longest) {
  if (column.repeated) {
    form_ = Form::repeated;
    Column item = column;
    item.name += "[]";
    item.repeated = false;
    item.required = true;
    children_.emplace_back(*static_cast<const arrow::ListArray&>(array).values(), item, number,
                           longest);
  } else if (column.type == "STRUCT") {
    for (int i = 0; i < array.num_fields(); ++i) {
      children_.emplace_back(*static_cast<const arrow::StructArray&>(array).field(i),
                             column.fields[i], i + 1, longest);
    }
  } else if (array.num_fields() > 0) {
    form_ = Form::json;
  } else if (column.type == "DATETIME") {
    form_ = Form::datetime;
  } else if (column.type == "TIME" || column.type.ends_with("NUMERIC")) {
    form_ = Form::spelled;
  }
}

void FieldEncoder::encode(std::int64_t row, std::string& out, std::string& fault) const {
  if (view_.is_null(row)) {
    if (required_) fault = message("`{}` is NULL, which BigQuery does not allow there", name_);
  } else if (form_ == Form::native) {
    encode_native(row, out, fault);
  } else if (form_ == Form::repeated) {
    for (auto item = bound_at(view_, row); item < bound_at(view_, row + 1); ++item) {
      children_[0].encode(item, out, fault);
    }
  } else {
    encode_as_text(row, out);
  }
}

void FieldEncoder::encode_native(std::int64_t row, std::string& out, std::string& fault) const {
  switch (view_.kind) {
    case Kind::boolean:
      return tagged(number_, Wire::varint, out).varint(flag_at(view_, row) ? 1 : 0);
    case Kind::real: return tagged(number_, Wire::fixed64, out).fixed(value_at<double>(view_, row));
    case Kind::date:
      return tagged(number_, Wire::varint, out).varint(value_at<std::int32_t>(view_, row));
    case Kind::text:
    case Kind::bytes:
      return encode_text_field(number_, first_bytes(text_at(view_, row), longest_), out);
    case Kind::record: {
      tagged(number_, Wire::delimited, out);
      const std::size_t start = out.size();
      for (const FieldEncoder& field : children_) field.encode(row, out, fault);
      return delimit(start, out);
    }
    default: return tagged(number_, Wire::varint, out).varint(value_at<std::int64_t>(view_, row));
  }
}

void FieldEncoder::encode_as_text(std::int64_t row, std::string& out) const {
  tagged(number_, Wire::delimited, out);
  const std::size_t start = out.size();
  (form_ == Form::json ? write_json_value : write_plain_value)(*array_, row, out);
  if (form_ == Form::datetime && out.ends_with('Z')) out.pop_back();
  delimit(start, out);
}

}  // namespace millrace::bigquery
