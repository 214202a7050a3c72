// Reads any bytes as a row of a binary COPY, whose column's type they also choose, and as
// the address of a database, which is taken apart and never connected to.

#include <arrow/record_batch.h>
#include <fuzzer/FuzzedDataProvider.h>

#include "base/invariant.h"
#include "base/text.h"
#include "formats/schema.h"
#include "io/postgres/address.h"
#include "io/postgres/copy_decoder.h"

namespace millrace::postgres {
namespace {

void fuzz_address(std::string url) try {
  const Address address({.url = std::move(url), .password = std::string(1, '\0')});
  invariant(!address.label.contains('\0'), "the label has no password");
} catch (const PipelineError&) {
}

void fuzz_row(FuzzedDataProvider dice) try {
  const std::pair<Oid, const char*> types[] = {
      {oid::kBool, "BOOL"},           {oid::kInt2, "INT64"},
      {oid::kInt4, "INT64"},          {oid::kInt8, "INT64"},
      {oid::kFloat4, "FLOAT64"},      {oid::kFloat8, "FLOAT64"},
      {oid::kNumeric, "NUMERIC"},     {oid::kNumeric, "NUMERIC(5, 2)"},
      {oid::kDate, "DATE"},           {oid::kTime, "TIME"},
      {oid::kTimestamp, "TIMESTAMP"}, {oid::kBytea, "BYTES"},
      {oid::kJson, "ARRAY<INT64>"},   {oid::kJsonb, "STRUCT<a INT64>"}};
  const auto [scalar, name] = dice.PickValueInArray(types);
  const bool is_array = dice.ConsumeBool() && scalar != oid::kJson && scalar != oid::kJsonb;
  const Decoding decoding(
      {.schema = parse_schema(message(is_array ? "a:ARRAY<{}>" : "a:{}", name))},
      /*was_inferred=*/false);
  // The count of its columns comes first.
  const std::string row = std::string("\0\1", 2) + dice.ConsumeRemainingBytesAsString();
  const Decoded decoded = decode_copy_rows(
      {.bytes = row, .ends = {row.size()}, .types = {{scalar, is_array}}}, decoding);
  invariant(decoded.columns->ValidateFull().ok(), "the column is sound");
} catch (const JobError&) {
}

}  // namespace
}  // namespace millrace::postgres

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  millrace::postgres::fuzz_address({data, data + size});
  millrace::postgres::fuzz_row({data, size});
  return 0;
}
