#include "starter/spellings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

namespace millrace {
namespace {

constexpr auto kWordsForNull =
    std::to_array<std::string_view>({"NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N"});

/// The one such word that is also a code: for Namibia, North America or sodium.
constexpr std::string_view kNa = "NA";

/// How many fields have NA among codes such as FR or EMEA, and how many among other values.
struct UsesOfNa {
  explicit UsesOfNa(const arrow::RecordBatch& rows) {
    using Cell = std::optional<std::string_view>;
    const auto is_capital = [](unsigned char letter) { return std::isupper(letter) != 0; };
    const auto is_code = [&](Cell cell) {
      return cell && *cell != kNa && cell->size() > 1 && std::ranges::all_of(*cell, is_capital);
    };
    for (const auto& column : rows.columns()) {
      const auto texts = std::dynamic_pointer_cast<arrow::StringArray>(column);
      if (!texts || !std::ranges::contains(*texts, kNa)) continue;
      ++(std::ranges::any_of(*texts, is_code) ? among_codes : among_others);
    }
  }

  int among_codes = 0;
  int among_others = 0;
};

/// How many text fields have another type now. None if any other field has changed.
int fields_gained(const arrow::Schema& before, const arrow::Schema& after) {
  if (before.field_names() != after.field_names()) return 0;
  int gained = 0;
  for (int field = 0; field < before.num_fields(); ++field) {
    const arrow::DataType& was = *before.field(field)->type();
    if (was.Equals(after.field(field)->type())) continue;
    if (was.id() != arrow::Type::STRING) return 0;
    ++gained;
  }
  return gained;
}

struct Trial {
  Trial(const std::string& path, ReadOptions read, const Spelling& spelling) {
    const SchemaPtr before = read.schema;
    read.spelling = spelling;
    read = with_inferred_schema(path, std::move(read));
    gained = fields_gained(*before, *read.schema);
    if (gained > 0) sample = read_sample(path, read);
  }

  auto merit() const { return std::tuple(gained, -sample.failures); }

  int gained = 0;
  Sample sample;
};

/// Takes the better of two rival spellings, if either gains anything. Returns false if they are as
/// good as each other and give different values.
bool choose_spelling(const std::string& path, ReadOptions& read, const Spelling& one,
                     const Spelling& other) {
  const Trial first(path, read, one);
  const Trial second(path, read, other);
  const Trial& best = first.merit() < second.merit() ? second : first;
  if (best.gained == 0) return true;
  const auto agree = [&] { return first.sample.rows->Equals(*second.sample.rows); };
  if (first.merit() == second.merit() && !agree()) return false;
  read = best.sample.read;
  return true;
}

void drop_needless_null_values(const std::string& path, ReadOptions& read) {
  ReadOptions plain = read;
  plain.csv.null_values.clear();
  if (with_inferred_schema(path, plain).schema->Equals(read.schema)) {
    read = plain;
    return;
  }
  for (const std::string_view word : kWordsForNull) {
    ReadOptions without = read;
    std::erase(without.csv.null_values, word);
    if (with_inferred_schema(path, without).schema->Equals(read.schema)) read = without;
  }
}

}  // namespace

Doubts settle_spellings(Sample& sample) {
  const bool is_csv = sample.read.format == RecordFormat::csv;
  if (!is_csv && sample.read.format != RecordFormat::json) return {};
  ReadOptions read = sample.read;
  // All at first, since one field may need both these and a spelling.
  if (is_csv) read.csv.null_values = {kWordsForNull.begin(), kWordsForNull.end()};
  const UsesOfNa na(*sample.rows);
  if (na.among_codes > 0) std::erase(read.csv.null_values, kNa);
  read = with_inferred_schema(sample.path, read);

  Doubts doubts{.nulls = is_csv && na.among_codes > 0 && na.among_others > 0};
  doubts.dates = !choose_spelling(sample.path, read, {.day_first = true}, {.day_first = false});
  if (is_csv) {
    const std::optional<bool> day_first = read.spelling.day_first;
    doubts.numbers = !choose_spelling(sample.path, read,
                                      {.day_first = day_first, .decimal = ',', .thousands = '.'},
                                      {.day_first = day_first, .decimal = '.', .thousands = ','});
    drop_needless_null_values(sample.path, read);
  }
  if (!read.schema->Equals(sample.read.schema)) sample = read_sample(sample.path, read);
  return doubts;
}

}  // namespace millrace
