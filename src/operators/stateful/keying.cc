#include "operators/stateful/keying.h"

#include <arrow/type.h>

#include "base/text.h"
#include "data/json_text.h"
#include "data/keys.h"
#include "data/row_codec.h"

namespace millrace {
namespace {

class AddKeys final : public Operator {
 public:
  explicit AddKeys(std::vector<int> columns) : columns_(std::move(columns)) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    out.emit(keyed_by(std::move(batch), columns_));
  }

 private:
  std::vector<int> columns_;
};

}  // namespace

Keying::Keying(const Shape& input, const std::vector<std::string>& fields)
    : columns(field_indices(*input.schema, fields)) {
  if (input.is_revised()) {
    throw PipelineError(message(
        "{} can emit a window's row more than once, so this step would count events twice. Give "
        "that step discarding panes, or no early firings and no allowed lateness.",
        input.revised_by.empty() ? "an earlier step" : message("`{}`", input.revised_by)));
  }
  arrow::FieldVector key;
  for (const int column : columns) key.push_back(input.schema->field(column));
  schema = arrow::schema(std::move(key));
}

std::function<std::unique_ptr<Operator>()> Keying::parallel() const {
  return [key = columns] { return std::make_unique<AddKeys>(key); };
}

ColumnsPtr Keying::decode(std::string_view values) const {
  RowDecoder decoder(schema);
  ByteReader in(values);
  decoder.append(in);
  return decoder.finish();
}

std::string Keying::to_json(std::string_view values) const {
  std::string json;
  write_json_row(*decode(values), 0, json);
  return json;
}

}  // namespace millrace
