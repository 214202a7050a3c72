// Reads any bytes as a CSV, JSON or text file. They must give the same rows and dead letters in one
// chunk as in small ones, by a reader that is stopped and resumed on the way.

#include <arrow/record_batch.h>
#include <fuzzer/FuzzedDataProvider.h>

#include "base/invariant.h"
#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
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

/// What became of each record, with its line and its bytes.
void describe(const Decoded& chunk, std::int64_t first_line, std::vector<std::string>& fates) {
  invariant(chunk.columns->ValidateFull().ok(), "the columns are sound");
  const std::vector<Origin::Record>& records = chunk.origin.records;
  invariant(chunk.records.size() + chunk.failures.size() == records.size(), "no record is lost");
  const std::size_t first = fates.size();
  for (const Origin::Record& record : records) {
    fates.push_back(message("{} {} ", first_line + record.position, record.raw));
  }
  for (RowId row = 0; row < chunk.records.size(); ++row) {
    write_json_row(*chunk.columns, row, fates[first + chunk.records[row]]);
  }
  for (const Rejection& failure : chunk.failures) fates[first + failure.row] += failure.reason;
}

/// Each reader gives `chunks_before_stop` chunks, and the next resumes from its bookmark.
std::vector<std::string> read_all(FileOpener& opener, const FileStatus& file,
                                  std::int64_t chunk_bytes, int chunks_before_stop) {
  opener.set_chunk_bytes(chunk_bytes);
  std::vector<std::string> fates;
  std::int64_t line = 1;
  std::unique_ptr<FileReader> reader = opener.open(file, {});
  for (int chunks = 1; !reader->at_end(); ++chunks) {
    if (chunks % chunks_before_stop == 0) reader = opener.open(file, reader->bookmark());
    if (Chunk chunk = reader->read(/*complete=*/true)) {
      const Decoded decoded = chunk();
      describe(decoded, line, fates);
      line += decoded.extent;
    }
  }
  return fates;
}

void fuzz(FuzzedDataProvider dice) try {
  ReadOptions options = options_from(dice);
  const int chunk_bytes = dice.ConsumeIntegralInRange(1, 200);
  const int chunks_before_stop = dice.ConsumeIntegralInRange(1, 4);
  const FileStatus file = *status_of(file_holding(dice.ConsumeRemainingBytesAsString()));
  FileOpener opener(file.path, std::move(options));
  invariant(read_all(opener, file, 64 * kKiB, INT_MAX) ==
                read_all(opener, file, chunk_bytes, chunks_before_stop),
            "chunks and restarts change nothing");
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
