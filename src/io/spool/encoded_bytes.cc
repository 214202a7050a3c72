#include "io/spool/encoded_bytes.h"

#include <limits>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "base/units.h"
#include "millrace/errors.h"

namespace millrace {

const SchemaPtr& carrier_schema() {
  static const SchemaPtr schema = arrow::schema({arrow::field("bytes", arrow::binary())});
  return schema;
}

Batch carry_bytes(const std::shared_ptr<arrow::Buffer>& bytes, std::int64_t rows) {
  if (bytes->size() > std::numeric_limits<std::int32_t>::max()) {
    throw JobError(message("a batch of {} rows takes {} to write, and the limit is 2 GiB.", rows,
                           format_size(bytes->size())));
  }
  // The first row holds them all.
  std::vector bounds(rows + 1, static_cast<std::int32_t>(bytes->size()));
  bounds[0] = 0;
  const auto column = std::make_shared<arrow::BinaryArray>(
      rows, arrow::Buffer::FromVector(std::move(bounds)), bytes);
  return {.columns = arrow::RecordBatch::Make(carrier_schema(), rows, arrow::ArrayVector{column})};
}

std::string_view carried_bytes(const arrow::RecordBatch& carrier) {
  const auto& column = static_cast<const arrow::BinaryArray&>(*carrier.columns().front());
  return {reinterpret_cast<const char*>(column.raw_data()) + column.value_offset(0),
          static_cast<std::size_t>(column.total_values_length())};
}

}  // namespace millrace
