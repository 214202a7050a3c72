#include "formats/inference.h"

#include <map>
#include <ranges>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/json_syntax.h"
#include "formats/row_builder.h"
#include "formats/schema.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// An object with more names than this is a map whose keys are data, and stays JSON.
constexpr std::size_t kMostNestedFields = 200;
/// Far more than a schema may have, since those inside such a map are not kept.
constexpr std::size_t kMostFieldsMet = 200'000;

// The sorts of value that a field has had, as bits.
constexpr unsigned kBoolean = 1U << 0;
constexpr unsigned kInteger = 1U << 1;
constexpr unsigned kLongInteger = 1U << 2;
constexpr unsigned kReal = 1U << 3;
constexpr unsigned kBeyondReal = 1U << 4;
constexpr unsigned kDate = 1U << 5;
constexpr unsigned kTimestamp = 1U << 6;
constexpr unsigned kText = 1U << 7;
constexpr unsigned kRecord = 1U << 8;
constexpr unsigned kList = 1U << 9;
constexpr unsigned kCode = 1U << 10;
constexpr unsigned kDoubtfulNumber = 1U << 11;
constexpr unsigned kDoubtfulDate = 1U << 12;
constexpr unsigned kShortYear = 1U << 13;

/// What tells why a CSV column is text.
struct Tally {
  std::int64_t values = 0;
  std::int64_t texts = 0;
  std::string first_text;
  std::string first_doubtful;

  void add(std::string_view value, unsigned sort) {
    if (sort != 0) ++values;
    if (sort == kText && texts++ == 0) first_text = excerpt(trimmed(value));
    if ((sort & (kDoubtfulNumber | kDoubtfulDate | kShortYear)) != 0 && first_doubtful.empty()) {
      first_doubtful = excerpt(trimmed(value));
    }
  }
};

/// What has been seen in one place.
struct Seen {
  std::string name;
  unsigned sorts = 0;
  std::vector<Seen> fields;
  std::map<std::string, std::size_t, std::less<>> field_indices;
  /// Empty, or one for all of a list's items.
  std::vector<Seen> items;
  Tally tally;

  Seen& field(std::string_view field_name) {
    auto known = field_indices.find(field_name);
    if (known == field_indices.end()) {
      known = field_indices.emplace(field_name, fields.size()).first;
      fields.push_back({.name = known->first});
    }
    return fields[known->second];
  }
};

[[noreturn]] void refuse_too_many_fields() {
  throw PipelineError(message(
      "the records have more than {} fields between them. Declare those you need in `schema`.",
      kMaxFields));
}

TypePtr type_of(const Seen& seen);

arrow::FieldVector fields_of(const Seen& record) {
  arrow::FieldVector fields;
  for (const Seen& field : record.fields)
    fields.push_back(arrow::field(field.name, type_of(field)));
  return fields;
}

TypePtr type_of(const Seen& seen) {
  const auto only = [&](unsigned sorts) { return seen.sorts != 0 && (seen.sorts & ~sorts) == 0; };
  if (only(kRecord) && !seen.fields.empty() && seen.fields.size() <= kMostNestedFields) {
    return arrow::struct_(fields_of(seen));
  }
  if (only(kList)) return arrow::list(type_of(seen.items.front()));
  if ((seen.sorts & (kRecord | kList)) != 0) return parse_type("JSON");
  if (only(kBoolean)) return arrow::boolean();
  if (only(kInteger | kBeyondReal)) return arrow::int64();
  if (only(kInteger | kLongInteger | kBeyondReal)) return arrow::decimal128(38, 0);
  if (only(kInteger | kLongInteger | kReal)) return arrow::float64();
  if (only(kDate)) return arrow::date32();
  if (only(kDate | kTimestamp)) return timestamp_type();
  return arrow::utf8();
}

unsigned sort_of_number(std::string_view text, char decimal_mark) {
  const std::optional<Numeral> numeral = Numeral::of(text, decimal_mark);
  if (!numeral || numeral->looks_like_code()) return kText;
  const unsigned beyond = fits_real(*numeral) && parse_real(text, decimal_mark) ? 0 : kBeyondReal;
  if (!numeral->is_plain_integer()) return kReal | beyond;
  const std::optional<Numeral::Scaled> whole = numeral->scaled(0);
  if (!whole) return kText;
  return (whole->value == static_cast<std::int64_t>(whole->value) ? kInteger : kLongInteger) |
         beyond;
}

bool is_iso_date(std::string_view text) {
  constexpr std::size_t kDateSize = 10;
  return text.size() >= kDateSize && text[4] == '-' && text[7] == '-';
}

/// 2026.3.1 is a version, and 1234-5-6 the number of a part.
bool is_likely_date(std::string_view text, Timestamp time) {
  using namespace std::chrono;
  return text.find('.') != 4 && time >= sys_days(1900y / 1 / 1) && time < sys_days(2100y / 1 / 1);
}

std::optional<std::string> doubt_about(const Seen& column) {
  const Tally& tally = column.tally;
  if ((column.sorts & kCode) != 0 || tally.texts * 4 > tally.values) return std::nullopt;
  if ((column.sorts & kDoubtfulDate) != 0) {
    return message("{} could have the day or the month first. Set `dayfirst` to true or false",
                   tally.first_doubtful);
  }
  if ((column.sorts & kShortYear) != 0) {
    return message(
        "{} may be a date with a year of two digits. If so, declare it in `schema` and set "
        "`dayfirst`",
        tally.first_doubtful);
  }
  if ((column.sorts & kDoubtfulNumber) != 0) {
    return message("{} is a number only once `decimal` or `thousands` says what its marks mean",
                   tally.first_doubtful);
  }
  if (tally.texts == 0) return std::nullopt;
  return message(
      "\"{}\" is unlike most of its values. If that means NULL, list it in `na_values`. With a "
      "`schema`, such a record is a dead letter",
      tally.first_text);
}

}  // namespace

class Inference::Observer {
 public:
  explicit Observer(const ReadOptions& options) : options_(options), times_(options.spelling) {}

  void add_head(const Head& head) {
    const std::optional<Layout> layout = find_layout(head, options_, nullptr);
    if (!layout) return;
    std::string_view body = head.bytes.substr(layout->header_bytes);
    const std::size_t whole = layout->framer->whole_size(body);
    if (!head.complete && !layout->framer->is_closed(body.substr(whole)))
      body = body.substr(0, whole);
    std::vector<Origin::Record> records;
    layout->framer->split(body, 0, records);
    if (layout->csv) return add_csv(*layout->csv, records);
    for (const Origin::Record& record : records) add_json(record.raw);
  }

  void add_json(std::string_view record) {
    record = without_bom(record);
    if (!trimmed(record).starts_with('{')) return;
    padded_.assign(record).append(kRecordPadding, ' ');
    record = std::string_view(padded_).substr(0, record.size());
    if (json_syntax_error(parser_, record)) return;
    ondemand::document document = parser_.iterate(padded(record));
    observe(document.get_value(), row_);
  }

  const Seen& row() const { return row_; }

  /// Whether each column of numbers or dates has one for its name too.
  bool has_record_for_header() {
    constexpr unsigned kValues = kInteger | kLongInteger | kReal | kBeyondReal | kDate | kTimestamp;
    const auto is_value = [](unsigned sorts) { return sorts != 0 && (sorts & ~kValues) == 0; };
    auto columns =
        row_.fields | std::views::filter([&](const Seen& each) { return is_value(each.sorts); });
    return options_.format == RecordFormat::csv && !columns.empty() &&
           std::ranges::all_of(columns, [&](const Seen& column) {
             return is_value(sort_of_cell({.text = column.name}, {}));
           });
  }

 private:
  Seen& field_of(Seen& record, std::string_view name) {
    const std::size_t known = record.fields.size();
    Seen& field = record.field(name);
    if (record.fields.size() > known && ++fields_met_ > kMostFieldsMet) refuse_too_many_fields();
    return field;
  }

  void observe(ondemand::value value, Seen& seen) {
    const std::string_view token = token_of(value);
    if (token == "{") {
      seen.sorts |= kRecord;
      for (ondemand::field field : value.get_object()) {
        if (&seen != &row_ && seen.fields.size() > kMostNestedFields) break;
        Seen& member = field_of(seen, field.unescaped_key(false));
        observe(field.value(), member);
      }
    } else if (token == "[") {
      seen.sorts |= kList;
      seen.items.resize(1);
      for (auto item : value.get_array()) observe(item.value(), seen.items.front());
    } else if (token.starts_with('"')) {
      const std::string_view text = value.get_string(false);
      const bool may_be_time = is_iso_date(text) || options_.spelling.day_first.has_value();
      seen.sorts |= may_be_time && (seen.sorts & kText) == 0 ? sort_of_text(text) : kText;
    } else if (token != "null") {
      seen.sorts |= token == "true" || token == "false" ? kBoolean : sort_of_number(token, '.');
    }
  }

  void add_csv(const CsvHeader& header, const std::vector<Origin::Record>& records) {
    arrow::FieldVector known;
    for (const Seen& field : row_.fields) known.push_back(arrow::field(field.name, arrow::utf8()));
    std::vector<int> fields = match_columns(header.names, arrow::Schema(known));
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i] >= 0) continue;
      const Seen* added = &field_of(row_, header.names[i]);
      fields[i] = static_cast<int>(added - row_.fields.data());
    }
    for (const Origin::Record& record : records) {
      CsvScanner scanner(record.raw, header.dialect);
      std::vector<CsvCell> cells;
      CsvStop stop = CsvStop::delimiter;
      while (stop == CsvStop::delimiter && cells.size() <= fields.size()) {
        stop = scanner.next(cells.emplace_back());
        if (cells.size() > fields.size() && cells.back().text.empty()) cells.pop_back();
      }
      if (options_.csv.allows_jagged_rows && cells.size() < fields.size())
        cells.resize(fields.size());
      if (stop != CsvStop::text_end || cells.size() != fields.size()) continue;
      if (repeats_header(header, record.raw)) continue;
      if (quotes_everything(header, record.raw)) {
        for (CsvCell& cell : cells) cell.quoted = false;
      }
      for (std::size_t i = 0; i < cells.size(); ++i) {
        Seen& seen = row_.fields[fields[i]];
        const unsigned sort = sort_of_cell(cells[i], header);
        seen.sorts |= sort;
        seen.tally.add(cells[i].text, sort);
      }
    }
  }

  unsigned sort_of_cell(const CsvCell& cell, const CsvHeader& header) {
    const std::string_view text = trimmed(cell.text);
    if (text.empty()) return 0;
    if (!cell.quoted && std::ranges::contains(options_.csv.null_values, cell.text)) return 0;
    if (same_word(text, "true") || same_word(text, "false")) return kBoolean;
    const Spelling& spelling = options_.spelling;
    std::string scratch;
    const std::string_view digits = without_thousands(text, spelling.thousands, scratch);
    // Among tabs or commas, 10,5 is as often a pair of numbers.
    const bool is_continental = points_are_doubtful(header, spelling);
    const bool has_comma =
        is_continental && spelling.leaves_comma_open() && has_decimal_comma(digits);
    const char mark = has_comma ? ',' : spelling.decimal.value_or('.');
    if (const std::optional<Numeral> numeral = Numeral::of(digits, mark)) {
      if (is_continental && numeral->looks_like_thousands()) return kDoubtfulNumber;
      const unsigned sort = sort_of_number(digits, mark);
      return sort == kText ? kCode : sort;
    }
    return has_doubtful_marks(text) ? kDoubtfulNumber : sort_of_text(text);
  }

  unsigned sort_of_text(std::string_view text) {
    if (!options_.infer_times) return kText;
    // Its century would be a guess, whatever `dayfirst` says.
    if (TimeParser({}).timestamp(text) == std::unexpected(Misfit::short_year)) return kShortYear;
    const Parsed<Timestamp> time = times_.timestamp(text);
    if (!time) return time.error() == Misfit::ambiguous_date ? kDoubtfulDate : kText;
    if (!is_iso_date(text) && !options_.spelling.day_first && !is_likely_date(text, *time))
      return kText;
    if (text.contains(':')) return is_finer_than_micros(text) ? kText : kTimestamp;
    return !Numeral::of(text) && times_.date(text) ? kDate : kText;
  }

  ReadOptions options_;
  TimeParser times_;
  ondemand::parser parser_;
  std::string padded_;
  Seen row_;
  std::size_t fields_met_ = 0;
};

Inference::Inference(const ReadOptions& options) : observer_(std::make_unique<Observer>(options)) {}
Inference::~Inference() = default;

void Inference::add_head(const Head& head) { observer_->add_head(head); }
void Inference::add_json(std::string_view record) { observer_->add_json(record); }

bool Inference::has_values() const {
  return std::ranges::any_of(observer_->row().fields, &Seen::sorts);
}

std::vector<std::string> Inference::doubts() const {
  constexpr std::size_t kMostDoubts = 5;
  std::vector<std::string> doubts;
  if (observer_->has_record_for_header()) {
    doubts.emplace_back("the header looks like a record. If it is one, set `header: false`.");
  }
  for (const Seen& column : observer_->row().fields) {
    if (const auto doubt = doubt_about(column); doubt && doubts.size() < kMostDoubts) {
      doubts.push_back(message("`{}` is read as text: {}.", excerpt(column.name), *doubt));
    }
  }
  return doubts;
}

SchemaPtr Inference::schema() const {
  arrow::FieldVector fields = fields_of(observer_->row());
  if (count_fields(fields) > kMaxFields) refuse_too_many_fields();
  return fields.empty() ? nullptr : arrow::schema(std::move(fields));
}

}  // namespace millrace
