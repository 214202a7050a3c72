#include "io/postgres/copy_decoder.h"

#include <charconv>
#include <limits>
#include <optional>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/json_reader.h"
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
      if (micros < 0 || micros > kMicrosPerDay) return "is not a time of day";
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

Fault read_value(ByteReader& row, WireType type, ColumnBuilder& column) {
  const auto length = get<std::int32_t>(row);
  if (length < 0) {
    column.append_null();
    return column.required() ? "is required but NULL" : nullptr;
  }
  ByteReader in(row.raw(length));
  if (!type.is_array) return read_scalar(in, type.scalar, column);

  const auto dimensions = get<std::int32_t>(in);
  if (dimensions != 0 && dimensions != 1) return "has more than one dimension";
  // A flag and the items' type, then each dimension's size and first index.
  in.raw((2 + 2 * dimensions) * sizeof(std::int32_t));
  while (!in.done()) {
    if (const Fault fault = read_value(in, {type.scalar}, column.children()[0])) return fault;
  }
  column.end_list();
  return nullptr;
}

class CopyReader {
 public:
  CopyReader(RowBuilder& rows, std::span<const WireType> types) : rows_(&rows), types_(types) {}

  bool read_row(std::string_view bytes) {
    ByteReader in(bytes.substr(sizeof(std::int16_t)));
    for (std::size_t i = 0; i < types_.size(); ++i) {
      ColumnBuilder& column = rows_->row().children()[i];
      if (types_[i].scalar == oid::kJson || types_[i].scalar == oid::kJsonb) {
        if (!read_json(in, types_[i], column)) return false;
      } else if (const Fault fault = read_value(in, types_[i], column)) {
        const arrow::Field& field = column.declared();
        return rows_->fail(
            Failure::invalid,
            message("`{}` {}. It is read as {}: cast it in `query`, or declare it in `schema`",
                    field.name(), fault, type_name(*widened(field.type()))));
      }
    }
    rows_->row().end_record();
    return true;
  }

 private:
  /// Into a record or a list.
  bool read_json(ByteReader& in, WireType type, ColumnBuilder& column) {
    const Place place{.name = column.declared().name()};
    const auto length = get<std::int32_t>(in);
    if (length < 0) return rows_->append_null(column, place);
    if (!json_) json_.emplace(*rows_);
    ByteReader value(in.raw(length));
    // jsonb begins with the version of its format.
    if (type.scalar == oid::kJsonb) value.raw(1);
    return json_->read_value(value.rest(), column, place);
  }

  RowBuilder* rows_;
  std::span<const WireType> types_;
  std::optional<JsonReader> json_;
};

}  // namespace

Decoded decode_copy_rows(CopiedRows copied, const Decoding& decoding) {
  const auto bytes = std::make_shared<const std::string>(std::move(copied.bytes));
  Origin origin{.storage = bytes};
  origin.records.reserve(copied.ends.size());
  for (std::size_t start = 0; const std::size_t end : copied.ends) {
    origin.records.push_back(
        {std::string_view(*bytes).substr(start, end - start), std::ssize(origin.records)});
    start = end;
  }
  RowBuilder rows(decoding, copied.ends.size());
  CopyReader reader(rows, copied.types);
  Decoded decoded =
      rows.decode(std::move(origin), [&](std::string_view row) { return reader.read_row(row); });
  decoded.extent = std::ssize(copied.ends);
  // A row that was read says more as a dead letter's `element` than it would as these bytes.
  for (const RecordId record : decoded.records) decoded.origin.records[record].raw = {};
  return decoded;
}

}  // namespace millrace::postgres
