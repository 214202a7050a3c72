#include "operators/grouping/windowing_info.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "host/status.h"
#include "operators/grouping/pane_engine.h"

namespace millrace {
namespace {

enum class Info : std::uint8_t {
  timestamp,
  window_start,
  window_end,
  window_string,
  window_type,
  pane_info,
  pane_index,
  pane_timing,
  complete,
};

Info info_named(const std::string& name) {
  static const std::vector<std::string> names{"timestamp",     "window_start", "window_end",
                                              "window_string", "window_type",  "pane_info",
                                              "pane_index",    "pane_timing",  "complete"};
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Info>(found - names.begin());
  throw PipelineError(message("a row has no `{}` to extract. {}", name, did_you_mean(name, names)),
                      name);
}

/// A column with `value_of(row)` at every row, selected or not, or NULL where that is empty.
template <class Builder>
ArrayPtr column_of(const TypePtr& type, const Batch& batch, const auto& value_of) {
  Builder builder(type, arrow::default_memory_pool());
  must(builder.Reserve(batch.columns->num_rows()));
  for (RowId row = 0; row < batch.columns->num_rows(); ++row) {
    const std::optional value{value_of(row)};
    must(value ? builder.Append(*value) : builder.AppendNull());
  }
  return must(builder.Finish());
}

/// The global window has no bounds, and its rows no time, that a sink could store.
ArrayPtr time_column(const Batch& batch, const auto& time_of) {
  return column_of<arrow::TimestampBuilder>(timestamp_type(), batch, [&](RowId row) {
    const Timestamp time = time_of(row);
    const bool finite = time > kBeginningOfTime && time < kEndOfTime - Duration{1};
    return finite ? std::optional(time.time_since_epoch().count()) : std::nullopt;
  });
}

ArrayPtr text_column(const Batch& batch, const auto& text_of) {
  return column_of<arrow::StringBuilder>(arrow::utf8(), batch, text_of);
}

ArrayPtr flag_column(const Batch& batch, const auto& flag_of) {
  return column_of<arrow::BooleanBuilder>(arrow::boolean(), batch, flag_of);
}

ArrayPtr make_column(Info info, const Batch& batch) {
  constexpr auto kTimings = std::to_array<std::string_view>({"EARLY", "ON_TIME", "LATE"});
  const auto window = [&](RowId row) { return (*batch.windows)[row]; };
  const auto pane = [&](RowId row) { return batch.panes ? (*batch.panes)[row] : Pane{}; };
  switch (info) {
    case Info::timestamp:
      return time_column(batch, [&](RowId row) { return batch.event_time(row); });
    case Info::window_start:
      return time_column(batch, [&](RowId row) { return window(row).start; });
    case Info::window_end: return time_column(batch, [&](RowId row) { return window(row).end; });
    case Info::window_string:
      return text_column(batch, [&](RowId row) { return format_window(window(row)); });
    case Info::window_type:
      return text_column(batch, [&](RowId row) {
        return std::string_view(window(row) == kGlobalWindow ? "GlobalWindow" : "IntervalWindow");
      });
    case Info::pane_info:
      return must(arrow::StructArray::Make(
          {flag_column(batch, [&](RowId row) { return pane(row).index == 0; }),
           make_column(Info::complete, batch), make_column(Info::pane_timing, batch),
           make_column(Info::pane_index, batch)},
          std::vector<std::string>{"is_first", "is_last", "timing", "index"}));
    case Info::pane_index:
      return column_of<arrow::Int64Builder>(arrow::int64(), batch,
                                            [&](RowId row) { return pane(row).index; });
    case Info::pane_timing:
      return text_column(batch, [&](RowId row) {
        return batch.panes ? kTimings[std::to_underlying(pane(row).timing)] : "UNKNOWN";
      });
    case Info::complete: return flag_column(batch, [&](RowId row) { return pane(row).is_last; });
  }
  std::unreachable();
}

class ExtractWindowingInfo final : public Operator {
 public:
  ExtractWindowingInfo(const Shape& output, std::vector<Info> infos)
      : schema_(output.schema),
        infos_(std::move(infos)),
        assigner_(output.windowing),
        expands_(output.grouped && output.windowing.kind == Windowing::Kind::sliding) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    out.verdicts().accepted += batch.size();
    if (batch.windows) return out.emit(with_columns(batch, batch));
    if (expands_) return expand(batch, out);
    // These windows are only for show: a later grouping must still assign and merge its own.
    std::vector<Window> windows(batch.columns->num_rows());
    for (const RowId row : batch.rows()) windows[row] = assigner_.latest(batch.event_time(row));
    Batch windowed = batch;
    windowed.windows = share(std::move(windows));
    out.emit(with_columns(std::move(batch), windowed));
  }

 private:
  static constexpr std::size_t kBatchRows = 8192;

  /// Emits each row once for each of its windows.
  void expand(const Batch& batch, Output& out) {
    Rows rows;
    std::vector<Window> windows;
    const auto flush = [&] {
      Batch copies = batch.take(std::exchange(rows, {}));
      copies.windows = share(std::exchange(windows, {}));
      out.emit(with_columns(copies, copies));
    };
    for (const RowId row : batch.rows()) {
      const std::size_t before = rows.size();
      assigner_.for_each(batch.event_time(row), [&](Window window) {
        rows.push_back(row);
        windows.push_back(window);
      });
      if (rows.size() == before) {
        --out.verdicts().accepted;
        ++out.verdicts().filtered;
      }
      if (rows.size() >= kBatchRows) flush();
    }
    if (!rows.empty()) flush();
  }

  Batch with_columns(Batch batch, const Batch& windowed) const {
    arrow::ArrayVector columns = batch.columns->columns();
    for (const Info info : infos_) columns.push_back(make_column(info, windowed));
    batch.columns =
        arrow::RecordBatch::Make(schema_, batch.columns->num_rows(), std::move(columns));
    return batch;
  }

  SchemaPtr schema_;
  std::vector<Info> infos_;
  WindowAssigner assigner_;
  bool expands_;
};

}  // namespace

Transform plan_windowing_info(const Shape& input, const std::vector<WindowingField>& fields) {
  const Batch no_rows{.columns = must(arrow::RecordBatch::MakeEmpty(input.schema))};
  arrow::FieldVector all = input.schema->fields();
  std::vector<Info> infos;
  Shape output = input;
  for (const WindowingField& field : fields) {
    infos.push_back(info_named(field.info));
    if (infos.back() == Info::pane_index || infos.back() == Info::pane_info) {
      output.pane_fields.push_back(field.name);
    }
    all.push_back(arrow::field(field.name, make_column(infos.back(), no_rows)->type()));
  }
  output.schema = arrow::schema(std::move(all));
  check_unique_names(*output.schema,
                     "Give the new one another name, as in `fields: {start: window_start}`.");

  const auto extracts = [&](Info info) { return std::ranges::contains(infos, info); };
  const bool reads_last_pane = extracts(Info::complete) || extracts(Info::pane_info);
  // Each copy of a row keeps its one window, or a later grouping would spread it over them again.
  const auto is_of_window = [](Info info) {
    return info >= Info::window_start && info <= Info::window_string;
  };
  output.grouped |=
      input.windowing.kind == Windowing::Kind::sliding && std::ranges::any_of(infos, is_of_window);
  return {
      .outputs = {{"", output}},
      .parallel = [output, infos] { return std::make_unique<ExtractWindowingInfo>(output, infos); },
      .reads_last_pane = reads_last_pane};
}

}  // namespace millrace
