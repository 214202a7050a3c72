#include "data/dead_letters.h"

#include <optional>

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <boost/locale/encoding_utf.hpp>

#include "base/lanes.h"
#include "data/column_builder.h"
#include "data/json_text.h"
#include "host/status.h"

namespace millrace {
namespace {

/// Reasons and file names can quote bytes that are not UTF-8, which a text column may not hold,
/// or a NUL, which Postgres will not store.
std::string_view valid_text(std::string_view text, std::string& mended) {
  if (!any_lane(text, [](Lanes lanes) { return (lanes & kHighBits) | lanes_below(lanes, 1); }))
    return text;
  mended = boost::locale::conv::utf_to_utf<char>(text.begin(), text.end());
  std::erase(mended, '\0');
  return mended;
}

/// A column holding `value_of(rejection)`, or NULL where that is empty.
ArrayPtr column_of(const TypePtr& type, std::span<const Rejection> rejections,
                   const auto& value_of) {
  ColumnBuilder column(arrow::field("", type), rejections.size());
  for (const Rejection& rejection : rejections) {
    const std::optional value{value_of(rejection)};
    if (!value) {
      column.append_null();
    } else if constexpr (std::is_integral_v<typename decltype(value)::value_type>) {
      column.append<std::int64_t>(*value);
    } else {
      column.append_text(*value);
    }
  }
  return arrow::MakeArray(column.finish());
}

ArrayPtr text_column(std::span<const Rejection> rejections, const auto& value_of) {
  return column_of(arrow::utf8(), rejections, value_of);
}

/// `rows` are those of the rejections.
ArrayPtr element_column(const TypePtr& type, const Batch& batch, const Rows& rows,
                        std::span<const Rejection> rejections) {
  const arrow::RecordBatch& columns = *batch.columns;
  const bool is_typed = kind_of(*type) == Kind::record;
  // A step with inputs of several types has one typed `element`, which only the first fits.
  if (columns.num_columns() == 0 ||
      (is_typed && !type->Equals(arrow::struct_(columns.schema()->fields())))) {
    return must(arrow::MakeArrayOfNull(type, std::ssize(rows)));
  }
  if (is_typed) return must(batch.take(rows).columns->ToStructArray());
  std::string json;
  return text_column(rejections, [&](const Rejection& failed) {
    json.clear();
    write_json_row(columns, failed.row, json);
    return std::string_view(json);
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
  Batch letters = batch.project({}).take(rows);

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
  std::string mended_source;
  std::string mended_reason;
  const auto source =
      origin ? std::optional(valid_text(origin->source, mended_source)) : std::nullopt;

  const ArrayPtr steps = text_column(rejections, [&](const Rejection&) { return step; });
  const ArrayPtr reasons = text_column(rejections, [&](const Rejection& failed) {
    return valid_text(failed.reason, mended_reason);
  });
  arrow::ArrayVector columns{
      steps,
      text_column(
          rejections,
          [](const Rejection& failed) { return kFailureNames[std::to_underlying(failed.kind)]; }),
      reasons,
      column_of(arrow::binary(), rejections, raw_of),
      element_column(schema->GetFieldByName("element")->type(), batch, rows, rejections),
      text_column(rejections, [&](const Rejection&) { return source; }),
      column_of(arrow::int64(), rejections, position_of),
      column_of(timestamp_type(), rejections,
                [&](const Rejection&) { return now.time_since_epoch().count(); })};
  if (schema->GetFieldIndex("msg") >= 0) columns.append_range(std::array{reasons, steps});
  letters.columns = arrow::RecordBatch::Make(schema, std::ssize(rejections), std::move(columns));
  // A letter is a fact of its own, not one more version of a window's row.
  letters.windows = nullptr;
  letters.panes = nullptr;
  return letters;
}

}  // namespace millrace
