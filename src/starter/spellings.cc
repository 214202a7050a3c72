#include "starter/spellings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "io/files/file_heads.h"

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
  Trial(const Sample& before, const Spelling& spelling) {
    ReadOptions read = before.read;
    read.spelling = spelling;
    sample = before.inferred_with(std::move(read));
    gained = fields_gained(*before.read.schema, *sample.read.schema);
    if (gained > 0) sample.read_rows();
  }

  auto merit() const { return std::tuple(gained, -sample.failures); }

  int gained = 0;
  Sample sample;
};

/// Takes the better of two rival spellings, if either gains anything. Returns false if they are as
/// good as each other and give different values.
bool choose_spelling(Sample& sample, const Spelling& one, const Spelling& other) {
  const Trial first(sample, one);
  const Trial second(sample, other);
  const Trial& best = first.merit() < second.merit() ? second : first;
  if (best.gained == 0) return true;
  const auto agree = [&] { return first.sample.rows->Equals(*second.sample.rows); };
  if (first.merit() == second.merit() && !agree()) return false;
  sample = best.sample;
  return true;
}

/// Otherwise no spelling can make a date or a number of any text.
bool has_digits_in_text(const arrow::RecordBatch& rows) {
  const auto has_digit = [](std::optional<std::string_view> cell) {
    return cell && cell->find_first_of("0123456789") != std::string_view::npos;
  };
  return std::ranges::any_of(rows.columns(), [&](const ArrayPtr& column) {
    const auto texts = std::dynamic_pointer_cast<arrow::StringArray>(column);
    return texts && std::ranges::any_of(*texts, has_digit);
  });
}

std::vector<std::string> words_for_null_in(const Sample& sample) {
  std::vector<std::string> words;
  for (const std::string_view word : kWordsForNull) {
    const auto has_it = [&](const FileHead& head) { return head.text.contains(word); };
    if (std::ranges::any_of(*sample.heads, has_it)) words.emplace_back(word);
  }
  return words;
}

void drop_needless_null_values(Sample& sample) {
  for (const std::string& word : auto(sample.read.csv.null_values)) {
    ReadOptions read = sample.read;
    std::erase(read.csv.null_values, word);
    Sample without = sample.inferred_with(std::move(read));
    if (without.read.schema->Equals(sample.read.schema)) sample = std::move(without);
  }
}

}  // namespace

Doubts settle_spellings(Sample& sample) {
  const bool is_csv = sample.read.format == RecordFormat::csv;
  if (!is_csv && sample.read.format != RecordFormat::json) return {};
  Doubts doubts;
  Sample best = sample;
  if (is_csv) {
    // All at first, since one field may need both these and a spelling.
    ReadOptions read = sample.read;
    read.csv.null_values = words_for_null_in(sample);
    const UsesOfNa na(*sample.rows);
    if (na.among_codes > 0) std::erase(read.csv.null_values, kNa);
    doubts.nulls = na.among_codes > 0 && na.among_others > 0;
    if (!read.csv.null_values.empty()) best = sample.inferred_with(std::move(read));
  }
  if (has_digits_in_text(*sample.rows)) {
    doubts.dates = !choose_spelling(best, {.day_first = true}, {.day_first = false});
    const std::optional<bool> day_first = best.read.spelling.day_first;
    doubts.numbers =
        is_csv && !choose_spelling(best, {.day_first = day_first, .decimal = ',', .thousands = '.'},
                                   {.day_first = day_first, .decimal = '.', .thousands = ','});
  }
  drop_needless_null_values(best);
  if (best.read.schema->Equals(sample.read.schema)) return doubts;
  sample = std::move(best);
  if (!sample.rows) sample.read_rows();
  return doubts;
}

}  // namespace millrace
