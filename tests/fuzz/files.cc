// Reads any bytes as a CSV, JSON or text file. Neither its text nor its records may depend on the
// pieces in which it comes, and a reader must be able to resume wherever the file once ended.

#include <algorithm>

#include <arrow/record_batch.h>
#include <fuzzer/FuzzedDataProvider.h>

#include "base/invariant.h"
#include "base/units.h"
#include "formats/inference.h"
#include "formats/schema.h"
#include "input_file.h"
#include "io/files/file_reader.h"

namespace millrace {
namespace {

ReadOptions options_from(FuzzedDataProvider& dice) {
  static const SchemaPtr declared = parse_schema("a:INT64, b, c:ARRAY<STRUCT<d FLOAT64>>, e:JSON");
  using enum RecordFormat;
  ReadOptions options{.format = dice.PickValueInArray({csv, json, text}),
                      .unknown_fields = dice.PickValueInArray(
                          {UnknownFields::count, UnknownFields::keep, UnknownFields::dead_letter}),
                      .max_record_bytes = dice.PickValueInArray({kMiB, std::int64_t{40}}),
                      .encoding = dice.PickValueInArray({"", "", "cp1252", "cp932"})};
  if (dice.ConsumeBool() && options.format != text) options.schema = declared;
  if (dice.ConsumeBool()) options.csv.comment = '#';
  options.csv.header = dice.ConsumeBool();
  options.csv.skip_rows = dice.ConsumeIntegralInRange(0, 1);
  return options;
}

void check(const Decoded& chunk) {
  invariant(chunk.columns->ValidateFull().ok(), "the columns are sound");
  invariant(chunk.records.size() + chunk.failures.size() == chunk.origin.records.size(),
            "no record is lost");
}

std::string text_of(std::string_view bytes, std::size_t piece, std::string_view encoding) {
  Transcoder transcoder(encoding);
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    transcoder.convert(bytes.substr(at, piece), /*last=*/at + piece >= bytes.size(), text);
  }
  return text;
}

std::vector<Origin::Record> records_of(std::string_view body, std::size_t piece,
                                       const Framer& framer) {
  std::vector<Origin::Record> records;
  std::int64_t line = 0;
  std::size_t start = 0;
  for (std::size_t end = piece; end < body.size(); end += piece) {
    const std::size_t whole = framer.whole_size(body.substr(start, end - start));
    line = framer.split(body.substr(start, whole), line, records);
    start += whole;
  }
  framer.split(body.substr(start), line, records);
  return records;
}

void read_in_pieces(std::string_view bytes, std::size_t piece, ReadOptions options) {
  std::string text = text_of(bytes, bytes.size(), options.encoding);
  invariant(text == text_of(bytes, piece, options.encoding), "pieces do not change the text");
  const std::size_t size = text.size();
  const Head head{.bytes = {text.append(kRecordPadding, '1').data(), size}, .complete = true};
  const std::optional<Layout> layout = find_layout(head, options, options.schema.get());
  invariant(layout.has_value(), "a whole file has a layout");

  const std::string_view body = head.bytes.substr(layout->header_bytes);
  Origin origin{.records = records_of(body, body.size(), *layout->framer)};
  const auto same = [](const Origin::Record& one, const Origin::Record& other) {
    return one.raw == other.raw && one.position == other.position;
  };
  invariant(std::ranges::equal(origin.records, records_of(body, piece, *layout->framer), same),
            "pieces do not change the records");

  const bool inferred = !options.schema;
  if (inferred) {
    Inference inference(options);
    inference.add_head(head);
    inference.doubts();
    options.schema = inference.schema();
  }
  if (!options.schema || options.format == RecordFormat::text) return;
  check(make_decoder({std::move(options), inferred}, *layout)->decode(std::move(origin)));
}

void read_as_it_grows(std::string_view bytes, std::size_t first_size, ReadOptions options) {
  FileOpener opener(file_holding(bytes), std::move(options));
  Bookmark bookmark;
  for (const bool complete : {false, true}) {
    const std::string path = file_holding(complete ? bytes : bytes.substr(0, first_size));
    const std::unique_ptr<FileReader> reader = opener.open(*status_of(path), bookmark);
    while (!reader->at_end()) {
      if (Chunk chunk = reader->read(complete)) check(chunk());
    }
    invariant(!complete || !reader->has_leftover(), "a whole file is read to its end");
    bookmark = reader->bookmark();
  }
}

void fuzz(FuzzedDataProvider dice) try {
  ReadOptions options = options_from(dice);
  const std::size_t piece = dice.ConsumeIntegralInRange(1, 200);
  // A real file takes far longer.
  const auto read = dice.ConsumeIntegralInRange(0, 7) == 0 ? read_as_it_grows : read_in_pieces;
  read(dice.ConsumeRemainingBytesAsString(), piece, std::move(options));
} catch (const FileChanged&) {
  throw;
} catch (const JobError&) {
} catch (const PipelineError&) {
}

}  // namespace
}  // namespace millrace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  millrace::fuzz({data, size});
  return 0;
}
