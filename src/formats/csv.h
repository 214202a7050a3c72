#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv_scanner.h"
#include "formats/decoder.h"
#include "formats/framer.h"

namespace millrace {

/// More than a spreadsheet has.
inline constexpr std::size_t kMostCsvColumns = 20'000;

/// How one CSV file is laid out.
struct CsvHeader {
  CsvDialect dialect;
  /// One for each column, none empty and no two the same. One stands for all past the limit.
  std::vector<std::string> names;
  /// The bytes before the first record.
  std::size_t size = 0;
  /// The lines above the header that were neither blank nor in `skip_rows`.
  std::int64_t title_lines = 0;
  /// Every name is in quotes.
  bool is_quoted = false;
};

/// The name of a column that has none in the header.
std::string unnamed_column(std::size_t index);

/// In small letters: "code" of `Post code`, `post_code` or `postCode`.
std::string last_word_of(std::string_view name);

/// Whether it is one of the usual ways to write NULL, such as `n/a`.
bool looks_missing(std::string_view text);

/// Finds the header among the first lines of a file: by the names in `schema`, or if that is null
/// by the shape of the lines. Nothing if it must see more than `head`, which can be so only if the
/// file is not `complete`.
std::optional<CsvHeader> find_csv_header(std::string_view head, bool complete,
                                         const CsvOptions& options, const arrow::Schema* schema);

/// For each column, the index of its field, or -1. Names match exactly, or failing that without
/// regard to case, spaces and punctuation.
std::vector<int> match_columns(const std::vector<std::string>& names, const arrow::Schema& schema);

/// Why no record under this header can fit the schema. Nothing if some may.
std::optional<std::string> header_problem(const CsvHeader& header, const arrow::Schema& schema);

/// Files that were joined end to end have their headers among the records.
bool repeats_header(const CsvHeader& header, std::string_view record);

/// Some programs quote every name and every cell, so their quotes do not tell text from NULL.
bool quotes_everything(const CsvHeader& header, std::string_view record);

/// Semicolons come from lands where 1.234 is over a thousand.
inline bool points_are_doubtful(const CsvHeader& header, const Spelling& spelling) {
  return header.dialect.delimiter == ';' && !spelling.decimal;
}

/// A record spans lines only if its quotes close properly, within `max_record_bytes`, and it has
/// as many cells as the header. Otherwise its first line is a record by itself, so that a stray
/// quote swallows no neighbours.
std::unique_ptr<Framer> make_csv_framer(const CsvHeader& header, std::size_t max_record_bytes);

std::unique_ptr<Decoder> make_csv_decoder(Decoding decoding, CsvHeader header);

}  // namespace millrace
