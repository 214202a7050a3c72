#include "io/postgres/copy_decoder.h"

#include <charconv>
#include <limits>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "formats/column_builder.h"
#include "formats/schema.h"
#include "io/postgres/numeric.h"

namespace millrace::postgres {
namespace {

constexpr std::int64_t kMicrosPerDay = 86'400'000'000;
/// The first day of the years 1 and 10,000, counted from 2000.
constexpr std::int64_t kFirstDay = -730'119;
constexpr std::int64_t kEndDay = 2'921'940;

/// Why a value cannot be read. Null if it can.
using Fault = const char*;

/// By way of its digits, so that 0.1 stays 0.1.
double widen(float narrow) {
  std::array<char, 32> digits;
  double wide = narrow;
  std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), narrow).ptr, wide);
  return wide;
}

Fault read_timestamp(std::int64_t micros, ColumnBuilder& column) {
  if (micros == std::numeric_limits<std::int64_t>::min()) {
    column.append(kBeginningOfTime);
  } else if (micros == std::numeric_limits<std::int64_t>::max()) {
    column.append(kEndOfTime);
  } else if (micros < kFirstDay * kMicrosPerDay || micros >= kEndDay * kMicrosPerDay) {
    return "is outside the years 1 to 9999";
  } else {
    column.append(micros + kMicrosTo2000);
  }
  return nullptr;
}

Fault read_scalar(ByteReader& in, Oid type, ColumnBuilder& column) {
  switch (type) {
    case oid::kBool: column.append(in.fixed<char>() != 0); break;
    case oid::kInt2: column.append<std::int64_t>(get<std::int16_t>(in)); break;
    case oid::kInt4: column.append<std::int64_t>(get<std::int32_t>(in)); break;
    case oid::kInt8:
    case oid::kFloat8: column.append(get<std::int64_t>(in)); break;
    case oid::kFloat4: column.append(widen(std::bit_cast<float>(get<std::int32_t>(in)))); break;
    case oid::kTimestamp:
    case oid::kTimestamptz: return read_timestamp(get<std::int64_t>(in), column);
    case oid::kTime: {
      const auto micros = get<std::int64_t>(in);
      if (micros == kMicrosPerDay) return "is 24:00, which is not a time of day";
      column.append(micros);
      break;
    }
    case oid::kDate: {
      const auto days = get<std::int32_t>(in);
      if (days < kFirstDay || days >= kEndDay) return "is outside the years 1 to 9999";
      column.append(days + kDaysTo2000);
      break;
    }
    case oid::kNumeric: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*column.declared().type());
      const auto value = get_numeric(in, decimal.precision(), decimal.scale());
      if (!value) return "is not finite, or has more digits than its type";
      column.append(*value);
      break;
    }
    default: column.append_text(in.rest());
  }
  return nullptr;
}

/// Takes the whole value from `row`, even if it has a fault.
Fault read_value(ByteReader& row, WireType type, ColumnBuilder& column) {
  const auto length = get<std::int32_t>(row);
  if (length < 0) {
    column.append_null();
    return column.required() ? "is required but NULL" : nullptr;
  }
  ByteReader in(row.raw(length));
  if (!type.is_array) return read_scalar(in, type.scalar, column);

  const auto dimensions = get<std::int32_t>(in);
  if (dimensions > 1) return "has more than one dimension";
  // A flag and the items' type, then each dimension's size and first index.
  in.raw((2 + 2 * dimensions) * sizeof(std::int32_t));
  while (!in.done()) {
    if (const Fault fault = read_value(in, {type.scalar}, column.children()[0])) return fault;
  }
  column.end_list();
  return nullptr;
}

}  // namespace

Decoded decode_copy_rows(std::string_view bytes, std::int64_t count, const arrow::Schema& declared,
                         std::span<const WireType> types) {
  std::vector<ColumnBuilder> columns;
  for (const auto& field : declared.fields()) columns.emplace_back(field, count);
  Decoded decoded{.extent = count};
  decoded.origin.records.resize(count);
  decoded.records.reserve(count);

  ByteReader in(bytes);
  for (RecordId record = 0; record < count; ++record) {
    decoded.origin.records[record].position = record;
    in.raw(sizeof(std::int16_t));
    std::string reason;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Fault fault = read_value(in, types[i], columns[i]);
      if (fault == nullptr) continue;
      const arrow::Field& field = columns[i].declared();
      reason = message("`{}` {}. It is read as {}: cast it in `query`, or declare it in `schema`",
                       field.name(), fault, type_name(*widened(field.type())));
    }
    if (reason.empty()) {
      decoded.records.push_back(record);
    } else {
      for (ColumnBuilder& column : columns) column.truncate(decoded.records.size());
      decoded.failures.push_back({record, Failure::invalid, std::move(reason)});
    }
  }
  arrow::ArrayDataVector arrays;
  for (ColumnBuilder& column : columns) arrays.push_back(column.finish());
  decoded.columns =
      arrow::RecordBatch::Make(widened(declared), std::ssize(decoded.records), std::move(arrays));
  return decoded;
}

}  // namespace millrace::postgres
