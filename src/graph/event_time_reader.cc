#include "graph/event_time_reader.h"

#include <cmath>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>

#include "base/text.h"
#include "base/units.h"
#include "data/field_path.h"
#include "data/json_text.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kYear1 = std::chrono::sys_days(1y / 1 / 1);
constexpr Timestamp kYear10000 = std::chrono::sys_days(10000y / 1 / 1);

// Wide enough that no 64-bit value overflows when scaled to microseconds.
__extension__ using Wide = __int128;

Wide micros_of(double number, Duration unit) {
  const long double micros = static_cast<long double>(number) * unit.count();
  return std::abs(micros) < 1e18L ? std::llround(micros) : Wide{1} << 100;
}

Wide micros_at(const arrow::Array& column, Kind kind, Duration unit, std::int64_t row) {
  switch (kind) {
    case Kind::real: return micros_of(column.data()->GetValues<double>(1)[row], unit);
    case Kind::date: return Wide{column.data()->GetValues<std::int32_t>(1)[row]} * unit.count();
    case Kind::decimal: {
      const arrow::Decimal128 number(static_cast<const arrow::Decimal128Array&>(column).Value(row));
      const int scale = static_cast<const arrow::DecimalType&>(*column.type()).scale();
      const auto whole = (arrow::Decimal256(number) * unit.count()).ReduceScaleBy(scale);
      return whole.FitsInPrecision(18) ? static_cast<std::int64_t>(whole.low_bits())
                                       : Wide{1} << 100;
    }
    default: return Wide{column.data()->GetValues<std::int64_t>(1)[row]} * unit.count();
  }
}

}  // namespace

EventTimeReader::EventTimeReader(const arrow::Schema& schema, EventTime event_time)
    : event_time_(std::move(event_time)) {
  const std::string& name = event_time_.field;
  path_ = field_path(schema, name);
  const TypePtr type = must(arrow::FieldPath(path_).Get(schema))->type();
  const Kind kind = kind_of(*type);
  if (kind == Kind::timestamp || kind == Kind::date) {
    if (event_time_.unit) {
      throw PipelineError(message("`{}` is a {} already. Remove `unit`, which is for numbers.",
                                  name, type_name(*type)),
                          "unit");
    }
    event_time_.unit = kind == Kind::date ? Duration(24h) : Duration(1);
  } else if (kind != Kind::integer && kind != Kind::real && kind != Kind::decimal) {
    throw PipelineError(message("the event time `{}` is a {}. Declare it as a TIMESTAMP, or as a "
                                "number with a `unit`.",
                                name, type_name(*type)),
                        name);
  } else if (!event_time_.unit) {
    throw PipelineError(
        message("the event time `{}` is a number. Say what it counts since 1970 with `unit`: s, ms "
                "or us.",
                name),
        name);
  }
}

std::vector<Timestamp> EventTimeReader::read(const arrow::RecordBatch& columns,
                                             std::vector<Rejection>& rejections) const {
  const ArrayPtr column = must(arrow::FieldPath(path_).GetFlattened(columns));
  const Kind kind = kind_of(*column->type());
  const bool has_nulls = column->null_count() > 0;
  std::vector<Timestamp> times(columns.num_rows(), kBeginningOfTime);
  for (RowId row = 0; row < times.size(); ++row) {
    if (has_nulls && column->IsNull(row)) {
      rejections.push_back(
          {row, Failure::invalid, message("the event time `{}` is missing", event_time_.field)});
      continue;
    }
    const Wide micros = micros_at(*column, kind, *event_time_.unit, row);
    if (micros >= kYear1.time_since_epoch().count() &&
        micros < kYear10000.time_since_epoch().count()) {
      times[row] = Timestamp(Duration(static_cast<std::int64_t>(micros)));
      continue;
    }
    std::string value;
    write_plain_value(*column, row, value);
    rejections.push_back({row, Failure::invalid,
                          message("the event time `{}` is {}, which in units of {} is outside the "
                                  "years 1 to 9999",
                                  event_time_.field, value, format_duration(*event_time_.unit))});
  }
  return times;
}

}  // namespace millrace
