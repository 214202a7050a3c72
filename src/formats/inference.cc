#include "formats/inference.h"

#include <algorithm>
#include <array>
#include <map>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/header_doubt.h"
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

/// Whether a CSV column of numbers such as 1.9 and 1.10 may hold versions, or sections of a text.
class Dotted {
 public:
  void add(std::string_view value) {
    const std::optional<Numeral> numeral = Numeral::of(value);
    are_all_short_ &= numeral && !numeral->negative && !numeral->exponent &&
                      numeral->whole.size() <= 4 && numeral->fraction.size() <= 2;
    if (!are_all_short_ || !numeral->has_mark) return;
    const std::string_view minor = numeral->fraction;
    has_one_digit_ |= minor.size() == 1;
    // 4.00 and 4.05 are amounts, however their neighbours are written.
    has_padded_minor_ |= minor.size() == 2 && minor.starts_with('0');
    if (minor.size() == 2 && minor.ends_with('0') && ends_in_zero_.empty()) ends_in_zero_ = value;
    if (first_.empty()) first_ = value;
  }

  /// A value that shows it, or nothing if they are amounts.
  std::optional<std::string> version_in(std::string_view column) const {
    static constexpr auto kNames =
        std::to_array<std::string_view>({"build", "chapter", "clause", "code", "firmware", "id",
                                         "release", "revision", "section", "ver", "version"});
    if (!are_all_short_ || first_.empty()) return std::nullopt;
    // Whatever writes 4.50 for an amount does not write 4.5 too.
    if (has_one_digit_ && !has_padded_minor_ && !ends_in_zero_.empty()) return ends_in_zero_;
    if (!std::ranges::contains(kNames, last_word_of(column))) return std::nullopt;
    return ends_in_zero_.empty() ? first_ : ends_in_zero_;
  }

 private:
  bool are_all_short_ = true;
  bool has_one_digit_ = false;
  bool has_padded_minor_ = false;
  std::string first_;
  std::string ends_in_zero_;
};

/// What tells why a CSV column is text.
struct Tally {
  std::int64_t values = 0;
  std::int64_t texts = 0;
  std::string first_text;
  std::string first_doubtful;
  Dotted dotted;

  void add(std::string_view value, unsigned sort) {
    if (sort == 0) return;
    ++values;
    dotted.add(trimmed(value));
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
  if (seen.tally.dotted.version_in(seen.name)) return arrow::utf8();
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
  if (const auto version = tally.dotted.version_in(column.name)) {
    return message("{} may be a version. If it is an amount, declare it in `schema`", *version);
  }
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
    if (layout->csv) {
      judge_header(head, *layout, records);
      return add_csv(*layout->csv, records);
    }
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

  const std::optional<HeaderDoubt>& header_doubt() const { return header_doubt_; }

 private:
  /// The first file that has records decides, unless another begins with the same line.
  void judge_header(const Head& head, const Layout& layout,
                    const std::vector<Origin::Record>& records) {
    const CsvHeader& header = *layout.csv;
    if (!options_.csv.header || options_.csv.header_is_certain) return;
    if (judged_) {
      const bool is_confirmed = head.name != judged_->file && header.names == judged_->names;
      if (is_confirmed && header_doubt_ && !header_doubt_->preamble_lines) header_doubt_.reset();
      return;
    }
    std::vector<CsvLine> lines;
    std::vector<std::string_view> raws;
    bool is_repeated = false;
    std::string_view above = head.bytes.substr(0, layout.header_bytes);
    for (const Origin::Record& record : records) {
      if (lines.size() == kRecordsToJudgeHeader) break;
      is_repeated |= repeats_header(header, record.raw);
      const std::vector<CsvCell> cells = cells_of(header, record.raw);
      if (std::ranges::all_of(cells, &std::string_view::empty, &CsvCell::text)) continue;
      const std::string_view gap(trimmed_right(above).end(), record.raw.begin());
      CsvLine& line = lines.emplace_back();
      line.follows_blank_line = std::ranges::count(gap, header.dialect.line_end) > 1;
      for (const CsvCell& cell : cells) line.cells.emplace_back(trimmed(cell.text));
      raws.push_back(above = record.raw);
    }
    if (lines.empty()) return;
    judged_ = {std::string(head.name), header.names};
    if (const auto rival = options_.csv.skip_rows > 0 ? std::nullopt : rival_header(lines)) {
      header_doubt_ = {excerpt(raws[*rival]), std::count(head.bytes.begin(), raws[*rival].begin(),
                                                         header.dialect.line_end)};
    } else if (!is_repeated && !stands_out_as_header(header.names, lines)) {
      header_doubt_ = {excerpt(join(header.names, std::string{header.dialect.delimiter}))};
    }
  }

  /// One for each column, or none if the record is broken or is the header again.
  std::vector<CsvCell> cells_of(const CsvHeader& header, std::string_view record) const {
    const std::size_t width = header.names.size();
    CsvScanner scanner(record, header.dialect);
    std::vector<CsvCell> cells;
    CsvStop stop = CsvStop::delimiter;
    while (stop == CsvStop::delimiter && cells.size() <= width) {
      stop = scanner.next(cells.emplace_back());
      if (cells.size() > width && cells.back().text.empty()) cells.pop_back();
    }
    if (options_.csv.allows_jagged_rows && cells.size() < width) cells.resize(width);
    if (stop != CsvStop::text_end || cells.size() != width || repeats_header(header, record)) {
      return {};
    }
    if (quotes_everything(header, record)) {
      for (CsvCell& cell : cells) cell.quoted = false;
    }
    return cells;
  }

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
      const std::vector<CsvCell> cells = cells_of(header, record.raw);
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

  struct Judged {
    std::string file;
    std::vector<std::string> names;
  };
  std::optional<Judged> judged_;
  std::optional<HeaderDoubt> header_doubt_;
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
  for (const Seen& column : observer_->row().fields) {
    if (const auto doubt = doubt_about(column); doubt && doubts.size() < kMostDoubts) {
      doubts.push_back(message("`{}` is read as text: {}.", excerpt(column.name), *doubt));
    }
  }
  return doubts;
}

const std::optional<Inference::HeaderDoubt>& Inference::header_doubt() const {
  return observer_->header_doubt();
}

SchemaPtr Inference::schema() const {
  arrow::FieldVector fields = fields_of(observer_->row());
  if (count_fields(fields) > kMaxFields) refuse_too_many_fields();
  return fields.empty() ? nullptr : arrow::schema(std::move(fields));
}

}  // namespace millrace
