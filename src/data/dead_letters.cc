#include "data/dead_letters.h"

#include <optional>

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <boost/locale/encoding_utf.hpp>

#include "data/json_text.h"
#include "host/status.h"

namespace millrace {
namespace {

/// Reasons and file names can quote bytes that are not UTF-8, which a text column may not hold,
/// or a NUL, which Postgres will not store.
std::string valid_text(std::string_view text) {
  std::string valid = boost::locale::conv::utf_to_utf<char>(text.begin(), text.end());
  std::erase(valid, '\0');
  return valid;
}

/// A column holding `value_of(rejection)`, or NULL where that is empty.
template <class Builder>
ArrayPtr column_of(const TypePtr& type, std::span<const Rejection> rejections,
                   const auto& value_of) {
  const auto builder = must(arrow::MakeBuilder(type));
  for (const Rejection& rejection : rejections) {
    const std::optional value{value_of(rejection)};
    must(value ? static_cast<Builder&>(*builder).Append(*value) : builder->AppendNull());
  }
  return must(builder->Finish());
}

ArrayPtr text_column(std::span<const Rejection> rejections, const auto& value_of) {
  return column_of<arrow::StringBuilder>(arrow::utf8(), rejections, value_of);
}

ArrayPtr element_column(const TypePtr& type, const Batch& failed,
                        std::span<const Rejection> rejections) {
  if (failed.columns->num_columns() == 0) return must(arrow::MakeArrayOfNull(type, failed.size()));
  if (kind_of(*type) == Kind::record) {
    if (!type->Equals(arrow::struct_(failed.columns->schema()->fields()))) {
      // A step with inputs of several types has one typed `element`, which only the first fits.
      return must(arrow::MakeArrayOfNull(type, failed.size()));
    }
    return must(failed.columns->ToStructArray());
  }
  RowId row = 0;
  return text_column(rejections, [&](const Rejection&) {
    std::string json;
    write_json_row(*failed.columns, row++, json);
    return json;
  });
}

}  // namespace

SchemaPtr dead_letter_schema(const SchemaPtr& typed_element) {
  using arrow::field;
  const TypePtr& text = arrow::utf8();
  arrow::FieldVector fields{
      field("step", text),
      field("kind", text),
      field("reason", text),
      field("raw", arrow::binary()),
      field("element", typed_element ? arrow::struct_(typed_element->fields()) : text),
      field("source", text),
      field("position", arrow::int64()),
      field("failed_at", timestamp_type())};
  if (typed_element) fields.append_range(std::array{field("msg", text), field("stack", text)});
  return arrow::schema(std::move(fields));
}

Batch make_dead_letters(const SchemaPtr& schema, std::string_view step, const Batch& batch,
                        std::span<const Rejection> rejections, Timestamp now) {
  Rows rows;
  for (const Rejection& rejection : rejections) rows.push_back(rejection.row);
  Batch letters = batch.take(rows);

  const Origin* origin = batch.origin.get();
  const auto record_of = [&](const Rejection& failed) -> const Origin::Record& {
    return origin->records[(*batch.records)[failed.row]];
  };
  const auto raw_of = [&](const Rejection& failed) {
    const bool known = origin != nullptr && record_of(failed).raw.data() != nullptr;
    return known ? std::optional(record_of(failed).raw) : std::nullopt;
  };
  const auto position_of = [&](const Rejection& failed) {
    return origin ? std::optional(origin->first_position + record_of(failed).position)
                  : std::nullopt;
  };
  auto source = origin ? std::optional(valid_text(origin->source)) : std::nullopt;

  const ArrayPtr steps = text_column(rejections, [&](const Rejection&) { return step; });
  const ArrayPtr reasons =
      text_column(rejections, [](const Rejection& failed) { return valid_text(failed.reason); });
  arrow::ArrayVector columns{
      steps,
      text_column(
          rejections,
          [](const Rejection& failed) { return kFailureNames[std::to_underlying(failed.kind)]; }),
      reasons,
      column_of<arrow::BinaryBuilder>(arrow::binary(), rejections, raw_of),
      element_column(schema->GetFieldByName("element")->type(), letters, rejections),
      text_column(rejections, [&](const Rejection&) { return source; }),
      column_of<arrow::Int64Builder>(arrow::int64(), rejections, position_of),
      column_of<arrow::TimestampBuilder>(timestamp_type(), rejections, [&](const Rejection&) {
        return now.time_since_epoch().count();
      })};
  if (schema->GetFieldIndex("msg") >= 0) columns.append_range(std::array{reasons, steps});
  letters.columns = arrow::RecordBatch::Make(schema, std::ssize(rejections), std::move(columns));
  // A letter is a fact of its own, not one more version of a window's row.
  letters.windows = nullptr;
  letters.panes = nullptr;
  return letters;
}

}  // namespace millrace
