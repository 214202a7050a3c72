#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/csv.h"
#include "formats/json_reader.h"
#include "formats/row_builder.h"

namespace millrace {
namespace {

/// Takes up to eight digits with no sign or needless zero, and does not branch on how many there
/// are. The text lies in a record, so it is padded.
bool append_short_integer(std::string_view text, ColumnBuilder& column) {
  if (text.empty() || text.size() > kLanes) return false;
  const Lanes digits = load_digits(text.data()) << 8 * (kLanes - text.size());
  const std::size_t after_zero = (text.front() == '0' ? 1 : 0) * (text.size() - 1);
  if (after_zero > 0 || !are_digits(digits)) return false;
  column.append<std::int64_t>(value_of_eight(digits));
  return true;
}

/// Reads the records of one chunk.
class CsvReader {
 public:
  CsvReader(RowBuilder& rows, const CsvHeader& header, const std::vector<int>& fields,
            const CsvOptions& options)
      : rows_(rows), header_(header), options_(options) {
    std::vector<ColumnBuilder>& builders = rows.row().children();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i] < 0) {
        const Place place{.name = header.names[i]};
        columns_.push_back({.place = place, .unknown_count = &rows.unknown_count(place)});
      } else {
        ColumnBuilder& builder = builders[fields[i]];
        columns_.push_back({.place = {.name = builder.declared().name()}, .builder = &builder});
      }
    }
    for (int field = 0; field < std::ssize(builders); ++field) {
      if (!std::ranges::contains(fields, field)) absent_.push_back(&builders[field]);
    }
  }

  bool read_row(std::string_view record) {
    if (!rows_.check_utf8(record)) return false;
    record_ = record;
    quotes_everything_.reset();
    CsvScanner scanner(record, header_.dialect);
    std::size_t cells = 0;
    bool fits = true;
    bool has_extra = false;
    CsvStop stop = CsvStop::delimiter;
    // It reads on past a value that does not fit, since damage anywhere outranks that.
    for (CsvCell cell; stop == CsvStop::delimiter; ++cells) {
      stop = scanner.next(cell);
      if (cells < columns_.size()) [[likely]] {
        fits = fits && read_cell(cell, columns_[cells]);
      } else {
        has_extra |= !cell.text.empty();
      }
    }
    if (stop == CsvStop::open_quote || stop == CsvStop::stray_quote) {
      return fail_at_quote(stop, cells);
    }
    // Only a message can: a file has been split at its line ends.
    if (stop == CsvStop::line_end && scanner.offset() < record.size()) {
      return rows_.fail(Failure::malformed, "it holds several lines, and may hold only one record");
    }
    for (; cells < columns_.size() && options_.allows_jagged_rows; ++cells) {
      const Column& column = columns_[cells];
      if (column.builder != nullptr)
        fits = fits && rows_.append_null(*column.builder, column.place);
    }
    if (cells < columns_.size() || has_extra) return fail_at_width(cells);
    for (ColumnBuilder* builder : absent_) builder->append_null();
    rows_.row().end_record();
    return fits;
  }

 private:
  struct Column {
    Place place;
    /// Null if the schema lacks the column.
    ColumnBuilder* builder = nullptr;
    std::int64_t* unknown_count = nullptr;
  };

  /// Whether its quotes say that it is text, whatever it spells.
  bool is_literal(const CsvCell& cell) {
    if (!cell.quoted) return false;
    if (!quotes_everything_) quotes_everything_ = quotes_everything(header_, record_);
    return !*quotes_everything_;
  }

  bool read_cell(const CsvCell& cell, const Column& column) {
    const std::string_view text = cell.value(header_.dialect.quote, unquoted_);
    const bool is_null =
        (text.empty() || std::ranges::contains(options_.null_values, text)) && !is_literal(cell);
    if (column.builder == nullptr) return is_null || read_unknown(text, column);
    ColumnBuilder& builder = *column.builder;
    if (is_null) return rows_.append_null(builder, column.place);
    if (builder.kind() == Kind::integer && append_short_integer(cell.text, builder)) return true;
    if (builder.holds_json() || !builder.children().empty()) [[unlikely]] {
      if (trimmed(text).empty()) return rows_.append_null(builder, column.place);
      if (!json_) json_.emplace(rows_);
      return json_->read_value(text, builder, column.place);
    }
    const Parsed<void> parsed = rows_.values().append_text(text, builder);
    if (parsed) [[likely]] {
      return true;
    }
    if (trimmed(text).empty()) return rows_.append_null(builder, column.place);
    if (looks_missing(text) && !is_literal(cell)) {
      return rows_.fail(Failure::invalid,
                        message("`{}` is \"{}\". If that means NULL, list it in `na_values`",
                                column.place.name, text));
    }
    return rows_.fail(parsed.error(), column.place, message("\"{}\"", text), builder);
  }

  bool read_unknown(std::string_view text, const Column& column) {
    json_text_.clear();
    if (rows_.keeps_unknown_fields()) write_json_string(text, json_text_);
    return rows_.unknown_field(column.place, *column.unknown_count, json_text_);
  }

  bool fail_at_width(std::size_t cells) {
    std::string reason =
        message("the record has {} fields where {} are expected", cells, columns_.size());
    if (cells > columns_.size()) {
      reason += ". Put quotes around one that holds a delimiter";
    } else if (options_.header) {
      reason += ". If the last ones are NULL, set `allow_jagged_rows: true`";
    }
    return rows_.fail(Failure::malformed, std::move(reason));
  }

  bool fail_at_quote(CsvStop stop, std::size_t field) {
    return rows_.fail(Failure::malformed,
                      message(stop == CsvStop::open_quote
                                  ? "field {} opens a quote that is not closed"
                                  : "field {} goes on after its closing quote. Write a quote "
                                    "inside quotes twice",
                              field));
  }

  RowBuilder& rows_;
  const CsvHeader& header_;
  const CsvOptions& options_;
  std::vector<Column> columns_;
  /// The fields that the file has no column for.
  std::vector<ColumnBuilder*> absent_;
  std::string_view record_;
  /// Of that record, once a cell has needed to know.
  std::optional<bool> quotes_everything_;
  std::optional<JsonReader> json_;
  std::string unquoted_;
  std::string json_text_;
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(Decoding decoding, CsvHeader header)
      : decoding_(std::move(decoding)),
        header_(std::move(header)),
        fields_(match_columns(header_.names, *decoding_.options.schema)),
        problem_(header_problem(header_, *decoding_.options.schema)) {}

  Decoded decode(Origin origin) const override {
    const auto is_empty = [this](const Origin::Record& record) {
      return record.raw.find_first_not_of(header_.dialect.delimiter) == std::string_view::npos;
    };
    const auto is_header = [this](const Origin::Record& record) {
      return decoding_.options.csv.header && repeats_header(header_, record.raw);
    };
    const std::size_t empty_rows = std::erase_if(origin.records, is_empty);
    const std::size_t repeated_headers = std::erase_if(origin.records, is_header);

    RowBuilder rows(decoding_, origin.records.size());
    if (points_are_doubtful(header_, decoding_.options.spelling)) rows.values().doubt_points();
    CsvReader reader(rows, header_, fields_, decoding_.options.csv);
    Decoded decoded = rows.decode(std::move(origin), [&](std::string_view record) {
      return problem_ ? rows.fail(Failure::invalid, *problem_) : reader.read_row(record);
    });

    const auto count = [&](const std::string& name, std::size_t amount) {
      if (amount > 0) decoded.counts[name] += static_cast<std::int64_t>(amount);
    };
    count("empty rows", empty_rows);
    count("repeated headers", repeated_headers);
    const arrow::Schema& schema = *decoding_.options.schema;
    for (int field = 0; field < schema.num_fields(); ++field) {
      if (std::ranges::contains(fields_, field)) continue;
      count("missing column " + schema.field(field)->name(), decoded.records.size());
    }
    return decoded;
  }

 private:
  Decoding decoding_;
  CsvHeader header_;
  std::vector<int> fields_;
  std::optional<std::string> problem_;
};

}  // namespace

std::unique_ptr<Decoder> make_csv_decoder(Decoding decoding, CsvHeader header) {
  return std::make_unique<CsvDecoder>(std::move(decoding), std::move(header));
}

}  // namespace millrace
