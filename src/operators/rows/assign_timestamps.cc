#include "operators/rows/assign_timestamps.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "graph/event_time_reader.h"
#include "millrace/errors.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

class Stamper final : public Operator {
 public:
  Stamper(const sql::Expressions& timestamp, SchemaPtr value, EventTimeReader reader, bool bounded)
      : evaluator_(timestamp),
        value_(std::move(value)),
        reader_(std::move(reader)),
        bounded_(bounded) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    sql::Evaluated evaluated = evaluator_.evaluate(batch);
    batch = set_aside(batch, std::move(evaluated.failures), out);

    const std::span<const RowId> rows = batch.rows();
    const ColumnsPtr values =
        arrow::RecordBatch::Make(value_, batch.size(), {take(evaluated.values.front(), rows)});
    std::vector<Rejection> undated;
    const std::vector<Timestamp> read = reader_.read(*values, undated);
    for (Rejection& rejection : undated) rejection.row = rows[rejection.row];
    std::vector<Timestamp> times(batch.columns->num_rows(), kBeginningOfTime);
    for (std::size_t i = 0; i < rows.size(); ++i) times[rows[i]] = read[i];

    Batch dated = set_aside(batch, std::move(undated), out);
    dated.event_times = share(std::move(times));
    if (bounded_) dated.watermarks = nullptr;
    pass_on(std::move(dated), out);
  }

  Progress advance(Timestamp watermark, Output& /*out*/) override {
    return {bounded_ && watermark != kEndOfTime ? kBeginningOfTime : watermark};
  }

 private:
  sql::Evaluator evaluator_;
  SchemaPtr value_;
  EventTimeReader reader_;
  bool bounded_;
};

}  // namespace

Transform plan_assign_timestamps(const Shape& input, const sql::Expressions& expression) {
  if (!input.bounded && !input.can_be_late) {
    throw PipelineError(
        "this stream's watermark would not follow the new timestamps, so windows could close "
        "before their rows come. Set `event_time` on the source.");
  }
  const Kind kind = kind_of(*expression.type(0));
  std::optional<Duration> unit;
  if (kind != Kind::timestamp && kind != Kind::date) unit = std::chrono::seconds(1);
  const std::string name = sql::excerpt(expression.text(0));
  const SchemaPtr value = arrow::schema({arrow::field(name, expression.type(0))});
  const EventTimeReader reader(*value, {.field = name, .unit = unit});

  Shape output = input;
  output.has_event_time = true;
  output.loses_versions = true;
  output.can_be_late = !input.bounded;
  return stateless<Stamper>({{"", output}}, expression, value, reader, input.bounded);
}

}  // namespace millrace
