#include "io/messages/payload_decoder.h"

#include <arrow/type.h>

#include "formats/csv.h"
#include "formats/json_reader.h"
#include "formats/schema.h"
#include "io/messages/proto_type.h"

namespace millrace {
namespace {

using Syntax = PayloadFormat::Syntax;

class ProtoDecoder final : public Decoder {
 public:
  ProtoDecoder(Decoding decoding, std::unique_ptr<ProtoType> type)
      : decoding_(std::move(decoding)), type_(std::move(type)) {}

  Decoded decode(Origin origin) const override {
    RowBuilder rows(decoding_, origin.records.size());
    JsonReader reader(rows);
    return rows.decode(std::move(origin), [&](std::string_view bytes) {
      ProtoType::Translated json = type_->to_json(bytes);
      if (!json) return rows.fail(Failure::malformed, std::move(json.error()));
      const std::size_t size = json->size();
      return reader.read_row({json->append(kRecordPadding, ' ').data(), size});
    });
  }

 private:
  Decoding decoding_;
  std::unique_ptr<ProtoType> type_;
};

SchemaPtr schema_of(Syntax syntax, SchemaPtr declared, const ProtoType* proto) {
  if (syntax == Syntax::json || syntax == Syntax::csv) {
    if (declared) return declared;
    throw PipelineError(
        "JSON and CSV messages need a `schema`, such as `id:INT64, name:STRING`. To take them as "
        "they are, set `format: RAW`.",
        "format");
  }
  if (declared) throw PipelineError("only JSON and CSV messages take a `schema`.", "schema");
  if (proto != nullptr) return parse_schema(proto->schema());
  return parse_schema(syntax == Syntax::raw ? "payload:BYTES" : "payload:STRING");
}

}  // namespace

PayloadDecoder::PayloadDecoder(const PayloadFormat& format, ReadOptions read) {
  std::unique_ptr<ProtoType> proto = proto_type_of(format);
  read.schema = schema_of(format.syntax, std::move(read.schema), proto.get());
  read.csv.header = false;
  const CsvHeader columns{
      .dialect = {.delimiter = read.csv.delimiter.value_or(','), .quote = read.csv.quote},
      .names = read.schema->field_names()};
  Decoding decoding(std::move(read), /*was_inferred=*/false);
  schema = decoding.schema;
  switch (format.syntax) {
    case Syntax::json: decoder = make_json_decoder(std::move(decoding)); break;
    case Syntax::csv: decoder = make_csv_decoder(std::move(decoding), columns); break;
    case Syntax::raw:
    case Syntax::string: decoder = make_text_decoder(std::move(decoding)); break;
    case Syntax::proto:
      decoder = std::make_unique<ProtoDecoder>(std::move(decoding), std::move(proto));
  }
}

}  // namespace millrace
