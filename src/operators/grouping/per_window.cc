#include "operators/grouping/per_window.h"

#include <stdexcept>

#include <arrow/record_batch.h>

#include "data/row_codec.h"
#include "operators/grouping/contents.h"

namespace millrace {
namespace {

class WindowCaller {
 public:
  WindowCaller(const std::vector<Shape>& inputs, WindowFunction function)
      : function_(std::move(function)) {
    for (const Shape& input : inputs) schemas_.push_back(input.schema);
  }

  std::int64_t operator()(std::string_view /*key*/, const Contents& pane, std::string& out) {
    std::vector<Batch> batches;
    for (const SchemaPtr& schema : schemas_) {
      RowDecoder decoder(schema);
      for (const std::string_view row : pane.collected(batches.size())) {
        ByteReader in(row);
        decoder.append(in);
      }
      batches.push_back({.columns = decoder.finish()});
    }
    const auto result = function_(batches);
    if (!result) throw std::runtime_error(result.error());
    const arrow::RecordBatch& rows = **result;
    const RowEncoder encoder(rows);
    for (RowId row = 0; row < rows.num_rows(); ++row) encoder.encode(row, out);
    return rows.num_rows();
  }

 private:
  std::vector<SchemaPtr> schemas_;
  WindowFunction function_;
};

}  // namespace

Transform plan_per_window(const std::vector<Shape>& inputs, PerWindowOptions options) {
  Grouping grouping{.step = std::move(options.step),
                    .written = std::move(options.output),
                    .rows_can_vanish = true};
  for (const Shape& input : inputs) {
    const int number = static_cast<int>(grouping.inputs.size());
    grouping.inputs.push_back({input});
    grouping.aggregates.push_back({.name = "input_" + std::to_string(number + 1), .input = number});
    grouping.aggregates.back().read(*input.schema, {});
  }
  grouping.make_pane_function = [inputs, make = std::move(options.make_function)] {
    return PaneFunction(WindowCaller(inputs, make()));
  };
  return plan_grouping(std::move(grouping));
}

}  // namespace millrace
