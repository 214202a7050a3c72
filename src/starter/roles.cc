#include "starter/roles.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <unordered_map>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/hash.h"
#include "base/text.h"
#include "data/json_text.h"

namespace millrace {
namespace {

using Words = std::vector<std::string>;

/// In lower case. "eventTime", "Event time" and "event_time" have the same two.
Words words_in(std::string_view name) {
  Words words;
  const auto is_in_word = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte > 127; };
  unsigned char last = ' ';
  for (const unsigned char letter : name) {
    if (is_in_word(letter)) {
      const bool is_hump = std::isupper(letter) != 0 && std::islower(last) != 0;
      if (!is_in_word(last) || is_hump) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    last = letter;
  }
  return words;
}

bool has_any_word(std::string_view name, const Words& wanted) {
  const Words words = words_in(name);
  return std::ranges::find_first_of(words, wanted) != words.end();
}

/// Null unless every value is a time from 2001 to 2096 in the one unit.
TypePtr epoch_type_of(const arrow::Int64Array& counts) {
  using arrow::TimeUnit;
  if (counts.null_count() == counts.length()) return nullptr;
  std::int64_t least = 1'000'000;
  for (const auto unit : {TimeUnit::SECOND, TimeUnit::MILLI, TimeUnit::MICRO, TimeUnit::NANO}) {
    least *= 1000;
    const auto fits = [&](std::optional<std::int64_t> count) {
      return !count || (*count >= least && *count < 4 * least);
    };
    if (std::ranges::all_of(counts, fits)) return arrow::timestamp(unit);
  }
  return nullptr;
}

/// The greater, the likelier. Zero if it cannot date the rows.
int rank_as_event_time(const std::string& name, const arrow::Array& values) {
  const Kind kind = kind_of(*values.type());
  if (values.null_count() > 0 || (kind != Kind::timestamp && kind != Kind::date)) return 0;
  if (has_any_word(name, {"birth", "born", "dob", "due", "expires", "expiry"})) return 0;
  return (kind == Kind::timestamp ? 4 : 1) +
         (has_any_word(name, {"event", "occurred", "timestamp", "ts"}) ? 2 : 0);
}

Duration disorder_of(const arrow::Array& times) {
  using std::chrono::days;
  const bool are_dates = kind_of(*times.type()) == Kind::date;
  Duration latest = Duration::min();
  Duration disorder{0};
  for (std::int64_t row = 0; row < times.length(); ++row) {
    const Duration time = are_dates ? days(times.data()->GetValues<std::int32_t>(1)[row])
                                    : Duration(times.data()->GetValues<std::int64_t>(1)[row]);
    latest = std::max(latest, time);
    disorder = std::max(disorder, latest - time);
  }
  return disorder;
}

/// Nothing if two rows that differ share a value.
std::optional<std::int64_t> repeats_by(const arrow::RecordBatch& rows, int field) {
  std::unordered_map<std::string, std::uint64_t> row_hashes;
  for (RowId row = 0; row < rows.num_rows(); ++row) {
    std::string id;
    std::string whole;
    write_json_value(*rows.column(field), row, id);
    write_json_row(rows, row, whole);
    const std::uint64_t hash = hash_bytes(whole);
    if (row_hashes.try_emplace(std::move(id), hash).first->second != hash) return std::nullopt;
  }
  return rows.num_rows() - std::ssize(row_hashes);
}

/// `id`, `event_id`, or among deliveries `delivery_id`.
bool names_own_id(const Words& name, const std::string& subject) {
  if (name.size() != 2) return name.size() == 1 && name[0] != "key";
  const std::string& noun = name[0];
  const std::string plural =
      noun.ends_with('y') ? noun.substr(0, noun.size() - 1) + "ies" : noun + "s";
  return noun == "event" || noun == "message" || subject == noun || subject == plural;
}

}  // namespace

std::string subject_of(const Sample& sample) {
  std::string subject;
  for (const auto part : std::views::split(sample.path, '/')) {
    const std::string_view file(part);
    const std::string name = join(words_in(file.substr(0, file.find('.'))), "_");
    if (name.find_first_not_of("0123456789_") != std::string::npos) subject = name;
  }
  return subject.empty() || subject == "dead_letters" ? "events" : subject;
}

void declare_epoch_times(Sample& sample) {
  const Words time_words{"at", "date", "datetime", "epoch", "time", "timestamp", "ts"};
  arrow::FieldVector fields = sample.read.schema->fields();
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const auto counts = std::dynamic_pointer_cast<arrow::Int64Array>(sample.rows->column(index));
    if (!counts || !has_any_word(fields[index]->name(), time_words)) continue;
    if (const TypePtr type = epoch_type_of(*counts)) fields[index] = fields[index]->WithType(type);
  }
  const SchemaPtr before = std::exchange(sample.read.schema, arrow::schema(fields));
  if (!before->Equals(sample.read.schema)) sample.read_rows();
}

std::optional<TimeGuess> guess_event_time(const Sample& sample) {
  const arrow::RecordBatch& rows = *sample.rows;
  const auto rank = [&](int field) {
    return rank_as_event_time(rows.column_name(field), *rows.column(field));
  };
  const int best = std::ranges::max(std::views::iota(0, rows.num_columns()), {}, rank);
  if (rank(best) == 0) return std::nullopt;
  return TimeGuess{rows.column_name(best), disorder_of(*rows.column(best))};
}

std::optional<IdGuess> guess_id(const Sample& sample) {
  constexpr std::int64_t kRowsBeyondChance = 100;
  const arrow::RecordBatch& rows = *sample.rows;
  std::optional<IdGuess> guess;
  for (int field = 0; field < rows.num_columns(); ++field) {
    const Words name = words_in(rows.column_name(field));
    if (name.empty() || !has_any_word(name.back(), {"id", "uuid", "guid", "key"})) continue;
    if (rows.column(field)->null_count() > 0) continue;
    const std::optional<std::int64_t> repeats = repeats_by(rows, field);
    if (!repeats) continue;
    if (names_own_id(name, subject_of(sample))) {
      return IdGuess{rows.column_name(field), *repeats, true};
    }
    const bool is_sure = sample.is_whole && rows.num_rows() - *repeats >= kRowsBeyondChance;
    if (!guess) guess = {rows.column_name(field), *repeats, is_sure};
  }
  return guess;
}

std::shared_ptr<arrow::Field> guess_wrapped_list(const Sample& sample) {
  const arrow::RecordBatch& rows = *sample.rows;
  if (sample.read.format != RecordFormat::json || rows.num_rows() != 1) return nullptr;
  std::shared_ptr<arrow::Field> found;
  for (int field = 0; field < rows.num_columns(); ++field) {
    const auto list = std::dynamic_pointer_cast<arrow::ListArray>(rows.column(field));
    if (!list || kind_of(*list->value_type()) != Kind::record) continue;
    if (found || list->value_length(0) < 2) return nullptr;
    for (const auto& member : list->value_type()->fields()) {
      const auto clashes = [&](const std::string& name) {
        return to_lower(name) == to_lower(member->name());
      };
      if (std::ranges::any_of(rows.schema()->field_names(), clashes)) return nullptr;
    }
    found = rows.schema()->field(field);
  }
  return found;
}

}  // namespace millrace
