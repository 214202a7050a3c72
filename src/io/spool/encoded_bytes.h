#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "data/batch.h"

namespace millrace {

/// Carries the bytes that `rows` rows became from Sink::encode() to Sink::write(), as a batch of
/// that many rows.
Batch carry_bytes(const std::shared_ptr<arrow::Buffer>& bytes, std::int64_t rows);
std::string_view carried_bytes(const arrow::RecordBatch& carrier);

const SchemaPtr& carrier_schema();

}  // namespace millrace
