#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "data/column_builder.h"
#include "formats/decoder.h"
#include "formats/value_parser.h"

namespace millrace {

/// Where in a record a value lies. It is spelled out only when something has to be said.
struct Place {
  const Place* parent = nullptr;
  std::string_view name;
  /// In a list, the item's number from 0.
  std::optional<std::uint32_t> index;

  /// "items[2].price", or "items.price" without the indices.
  std::string path(bool with_indices = true) const;
};

/// The work on one chunk that every format shares: values go into columns, and a record that fails
/// is taken back whole. The functions that fail a record return false, for a reader to pass up.
class RowBuilder {
 public:
  RowBuilder(const Decoding& decoding, std::size_t expected_rows);

  /// A record, whose children are the declared fields.
  ColumnBuilder& row() { return row_; }
  ValueParser& values() { return values_; }

  /// Calls `read(bytes)` for each record of a legal size. It adds one row or fails.
  Decoded decode(Origin origin, auto read) {
    for (RecordId record = 0; record < origin.records.size(); ++record) {
      std::string_view& bytes = origin.records[record].raw;
      listed_ = 0;
      if (check_size(bytes) && read(bytes)) {
        keep_row(record);
      } else {
        drop_row(record);
      }
    }
    return finish(std::move(origin));
  }

  /// A later failure of the same record replaces an earlier one.
  bool fail(Failure kind, std::string reason);
  bool fail(Misfit misfit, const Place& place, std::string_view shown, const ColumnBuilder& column);
  bool check_utf8(std::string_view bytes);

  /// For a value that is null or missing.
  bool append_null(ColumnBuilder& column, const Place& place) {
    if (column.required()) return fail_as_missing(place);
    column.append_null();
    return true;
  }

  /// Fails the record once its lists hold more values than the longest record could spell out.
  /// Each field that an item leaves out is a value too.
  bool count_listed(std::int64_t values) {
    return (listed_ += values) <= most_listed_ || fail_as_too_wide();
  }

  /// Whether unknown_field() needs the value.
  bool keeps_unknown_fields() const { return decoding_.unknown_fields == UnknownFields::keep; }
  /// Whether count_unknown_field() is all that unknown_field() would do.
  bool counts_unknown_fields() const { return decoding_.unknown_fields == UnknownFields::count; }
  void count_unknown_field(std::int64_t& count) { pending_counts_.push_back(&count); }
  /// Where the rows that have a field of this name are counted.
  std::int64_t& unknown_count(const Place& place);
  /// For a record that has none of the schema's fields. With any others, it is no row of NULLs.
  bool check_nothing_is_lost();
  /// Deals with a field that the schema lacks.
  bool unknown_field(const Place& place, std::int64_t& count, std::string_view json);

 private:
  bool check_size(std::string_view& bytes) {
    return std::ssize(bytes) <= decoding_.options.max_record_bytes || fail_as_too_long(bytes);
  }
  bool fail_as_too_long(std::string_view& bytes);
  bool fail_as_too_wide();
  bool fail_as_missing(const Place& place);
  void keep_row(RecordId record);
  void drop_row(RecordId record);
  Decoded finish(Origin origin);

  const Decoding& decoding_;
  ValueParser values_;
  ColumnBuilder row_;
  Decoded decoded_;
  Rejection failure_{};
  std::int64_t listed_ = 0;
  std::int64_t most_listed_;

  std::map<std::string, std::int64_t> unknown_counts_;
  /// What the record in hand adds to those, if it becomes a row.
  std::vector<std::int64_t*> pending_counts_;
  std::optional<ColumnBuilder> kept_;
  std::string kept_json_;
};

bool is_utf8(std::string_view bytes);

}  // namespace millrace
