// The first line is a schema, and the rest a record of it: JSON, or one value for every field.
// A JSON record is malformed just when simdjson says so, and a row survives being written and read.

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/invariant.h"
#include "data/json_text.h"
#include "formats/json_syntax.h"
#include "formats/row_builder.h"
#include "formats/schema.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

Decoded decode_record(const Decoder& decoder, std::string_view record) {
  // No longer than it must be, so that the sanitizer sees a read past the padding.
  const auto bytes = std::make_shared<std::vector<char>>(record.size() + kRecordPadding, '1');
  std::ranges::copy(record, bytes->begin());
  Decoded decoded =
      decoder.decode({.storage = bytes, .records = {{{bytes->data(), record.size()}}}});
  invariant(decoded.columns->ValidateFull().ok(), "the columns are sound");
  return decoded;
}

std::string json_of(const Decoded& decoded) {
  std::string json;
  if (decoded.failures.empty()) write_json_row(*decoded.columns, 0, json);
  return json;
}

void check_round_trip(const Decoded& decoded) {
  if (!decoded.failures.empty()) return;
  const auto decoder = make_json_decoder({{.schema = decoded.columns->schema()}, false});
  const std::string written = json_of(decoded);
  invariant(json_of(decode_record(*decoder, written)) == written, "what is written reads back");
}

void check_json(const ReadOptions& options, std::string_view record) {
  const Decoded decoded = decode_record(*make_json_decoder({options, false}), record);
  ondemand::parser parser;
  const bool is_object = trimmed(without_bom(record)).starts_with('{') &&
                         !json_syntax_error(parser, decoded.origin.records.front().raw);
  const bool is_malformed =
      !decoded.failures.empty() && decoded.failures.front().kind == Failure::malformed;
  invariant(is_object != is_malformed, "our reader and simdjson agree");
  invariant(decoded.failures.empty() || !decoded.failures.front().reason.empty(), "it says why");
  check_round_trip(decoded);
}

void check_value(ReadOptions options, std::string_view value) {
  const SchemaPtr schema = options.schema;
  options.format = RecordFormat::text;
  options.spelling = {.time_zone = "America/New_York", .day_first = true, .thousands = ' '};
  for (const auto& field : schema->fields()) {
    options.schema = arrow::schema({field});
    check_round_trip(decode_record(*make_text_decoder({options, value.size() % 2 == 0}), value));
  }
}

void fuzz(std::string_view text) try {
  const std::size_t end = std::min(text.find('\n'), text.size());
  // A pipeline is text by the time that its schema is read.
  if (!is_utf8(text.substr(0, end))) return;
  const ReadOptions options{.schema = parse_schema(text.substr(0, end))};
  const std::string_view record = text.substr(std::min(end + 1, text.size()));
  check_json(options, record);
  check_value(options, record);
} catch (const PipelineError&) {
}

}  // namespace
}  // namespace millrace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  millrace::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
