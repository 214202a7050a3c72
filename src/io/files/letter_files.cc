#include "io/files/letter_files.h"

#include <algorithm>
#include <iterator>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/io_util.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/line_encoder.h"
#include "formats/parquet_writer.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/files/file_reader.h"

namespace millrace {

LetterFiles::LetterFiles(const std::string& path, Encoding encoding)
    : letter_names_(path, encoding.format), letter_encoding_(std::move(encoding)) {}

std::vector<std::string> LetterFiles::letter_paths(OutputPlace& place) const {
  std::vector<std::string> paths;
  for (const std::string& name : place.list(letter_names_.folder())) {
    if (!letter_names_.writer_of_visible(name)) continue;
    paths.push_back(message("{}/{}", letter_names_.folder(), name));
  }
  return paths;
}

void LetterFiles::read_file(const std::string& path, const OnLetters& on_letters) const {
  const std::optional<FileStatus> file = status_of(path);
  // A retry may have emptied it meanwhile.
  if (!file) return;
  const OutputFormat format = letter_encoding_.format;
  FileOpener opener(
      path, {.format = format == OutputFormat::parquet ? RecordFormat::parquet
                       : format == OutputFormat::csv   ? RecordFormat::csv
                                                       : RecordFormat::json,
             .schema = dead_letter_schema(),
             .unknown_fields = UnknownFields::dead_letter,
             .max_record_bytes = 512 * kMiB,
             .csv = {.delimiter = letter_encoding_.delimiter, .header = letter_encoding_.header}});
  opener.set_chunk_bytes(kMiB);
  const std::unique_ptr<FileReader> reader = opener.open(*file, {});
  do {
    Chunk chunk = reader->read(/*complete=*/true);
    if (!chunk) continue;
    const Decoded decoded = chunk();
    if (!decoded.failures.empty()) {
      throw JobError(message("{} holds something that is no dead letter: {}. Mend it or move it.",
                             path, decoded.failures.front().reason));
    }
    on_letters(decoded.columns);
  } while (!reader->at_end());
}

void LetterFiles::read_letters(const OnLetters& on_letters) const {
  const auto place = output_place(letter_names_.folder(), local_disk());
  for (const std::string& path : letter_paths(*place)) read_file(path, on_letters);
}

void LetterFiles::remove_letters(std::span<const LetterId> ids) const {
  if (ids.empty()) return;
  const auto place = output_place(letter_names_.folder(), local_disk());
  const std::vector<std::string> paths = letter_paths(*place);
  for (const std::string& path : paths) {
    std::int64_t letters = 0;
    std::int64_t removed = 0;
    read_file(path, [&](const ColumnsPtr& some) {
      letters += some->num_rows();
      removed += std::ssize(letters_among(*some, ids));
    });
    if (removed == 0) continue;
    removed == letters ? place->remove(path) : rewrite_without(path, ids, *place);
  }
  if (!paths.empty()) place->sync(letter_names_.folder());
}

void LetterFiles::rewrite_without(const std::string& path, std::span<const LetterId> ids,
                                  OutputPlace& place) const {
  const auto scratch = must(arrow::internal::TemporaryDir::Make("millrace-"));
  const OutputRoute route{
      .waiting = scratch->path().ToString() + "letters",
      .staged = message("{}{}.staged", letter_names_.hidden_folder(), path.substr(path.rfind('/'))),
      .visible = path};
  const auto out = local_disk().create(route.waiting);
  std::optional<ParquetWriter> parquet;
  std::optional<LineEncoder> lines;
  if (letter_encoding_.format == OutputFormat::parquet) {
    parquet.emplace(*dead_letter_schema(), letter_encoding_.compression, out);
  } else {
    must(out->Write(lines.emplace(letter_encoding_, *dead_letter_schema()).header()));
  }
  read_file(path, [&](const ColumnsPtr& some) {
    const Batch all{some};
    Rows kept;
    std::ranges::set_difference(all.rows(), letters_among(*some, ids), std::back_inserter(kept));
    const Batch rest = all.take(kept);
    parquet ? parquet->write(*rest.columns) : must(out->Write(lines->encode(rest)));
  });
  if (parquet) parquet->finish();
  must(out->Close());
  local_disk().sync(route.waiting);
  place.make_folder(letter_names_.hidden_folder());
  place.bring_over(route);
  place.show(route);
}

}  // namespace millrace
