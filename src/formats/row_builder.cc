#include "formats/row_builder.h"

#include <mutex>
#include <set>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <boost/locale/utf.hpp>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "formats/schema.h"
#include "formats/transcoder.h"
#include "millrace/errors.h"

namespace millrace {

/// Bounds the names in the ledger, against records whose keys are data, such as ids.
class UnknownNames {
 public:
  std::string label(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    if (paths_.size() < kMostNames) paths_.insert(path);
    return paths_.contains(path) ? message("unknown field {}", path) : "other unknown fields";
  }

 private:
  static constexpr std::size_t kMostNames = 100;

  std::mutex mutex_;
  std::set<std::string> paths_;
};

namespace {

SchemaPtr with_text_field(const arrow::Schema& schema, const std::string& name) {
  if (schema.GetFieldIndex(name) >= 0) {
    throw PipelineError(
        message("the source adds a field `{}`, and the schema has one already", name), name);
  }
  return schema.AddField(schema.num_fields(), arrow::field(name, arrow::utf8())).ValueOrDie();
}

}  // namespace

Decoding::Decoding(ReadOptions read, bool was_inferred)
    : options(std::move(read)),
      inferred(was_inferred),
      unknown_fields(options.unknown_fields.value_or(inferred ? UnknownFields::dead_letter
                                                              : UnknownFields::count)),
      schema(widened(*options.schema)),
      record(arrow::field("", arrow::struct_(options.schema->fields()))),
      widened_record(widened(record->type())),
      unknown_names(std::make_shared<UnknownNames>()) {
  // Arrow's offsets into text are 32 bits.
  if (options.max_record_bytes < 1 || options.max_record_bytes > 512 * kMiB) {
    throw PipelineError("`max_record_size` must be between 1 byte and 512MiB", "max_record_size");
  }
  if (options.format == RecordFormat::text &&
      (schema->num_fields() != 1 || schema->field(0)->type()->num_fields() > 0)) {
    throw PipelineError("the schema of text is one plain field, such as `line:STRING`", "schema");
  }
  const TimeParser checks_the_zone(options.spelling);
  const Transcoder checks_the_encoding(options.encoding);
  if (unknown_fields == UnknownFields::keep)
    schema = with_text_field(*schema, kUnknownFieldsColumn);
  if (!options.filename_column.empty()) schema = with_text_field(*schema, options.filename_column);
}

std::string Decoding::unknown_label(const std::string& path) const {
  return unknown_names->label(path);
}

std::string Place::path(bool with_indices) const {
  std::string text = parent != nullptr ? parent->path(with_indices) : "";
  if (index) return with_indices ? message("{}[{}]", text, *index) : text;
  return text.append(text.empty() ? "" : ".").append(name);
}

RowBuilder::RowBuilder(const Decoding& decoding, std::size_t expected_rows)
    : decoding_(decoding),
      values_(decoding.options.spelling, decoding.inferred),
      row_(decoding.record, decoding.widened_record, expected_rows),
      most_listed_(std::max(decoding.options.max_record_bytes / 2, 8 * kMiB)) {
  decoded_.records.reserve(expected_rows);
  if (keeps_unknown_fields())
    kept_.emplace(arrow::field(kUnknownFieldsColumn, arrow::utf8()), expected_rows);
}

bool RowBuilder::fail(Failure kind, std::string reason) {
  failure_ = {.kind = kind, .reason = std::move(reason)};
  return false;
}

bool RowBuilder::fail(Misfit misfit, const Place& place, std::string_view shown,
                      const ColumnBuilder& column) {
  return fail(Failure::invalid, values_.explain(misfit, excerpt(place.path()), shown, column));
}

bool RowBuilder::fail_as_missing(const Place& place) {
  return fail(Failure::invalid, message("the required field `{}` has no value", place.path()));
}

bool RowBuilder::fail_as_too_long(std::string_view& bytes) {
  const std::int64_t limit = decoding_.options.max_record_bytes;
  bytes = bytes.substr(0, limit);
  return fail(Failure::malformed,
              message("the record is longer than {}, and only that much of it is kept here. Raise "
                      "`max_record_size` to read it",
                      format_size(limit)));
}

bool RowBuilder::fail_as_too_wide() {
  return fail(Failure::invalid,
              message("its lists hold more than {} values, counting the fields that their items "
                      "leave out. Declare fewer fields, or raise `max_record_size`",
                      format_count(most_listed_)));
}

bool RowBuilder::check_utf8(std::string_view bytes) {
  if (is_utf8(bytes)) return true;
  using Utf8 = boost::locale::utf::utf_traits<char>;
  const char* bad = bytes.begin();
  for (const char* next = bad;
       boost::locale::utf::is_valid_codepoint(Utf8::decode(next, bytes.end()));) {
    bad = next;
  }
  return fail(Failure::malformed,
              message("byte {} of the record is not {}. {}", bad - bytes.begin() + 1,
                      decoding_.options.encoding_name(), kEncodingAdvice));
}

std::int64_t& RowBuilder::unknown_count(const Place& place) {
  return unknown_counts_[excerpt(place.path(/*with_indices=*/false))];
}

bool RowBuilder::unknown_field(const Place& place, std::int64_t& count, std::string_view json) {
  switch (decoding_.unknown_fields) {
    case UnknownFields::count: count_unknown_field(count); return true;
    case UnknownFields::keep:
      kept_json_ += kept_json_.empty() ? '{' : ',';
      write_json_string(place.parent != nullptr ? std::string_view(place.path()) : place.name,
                        kept_json_);
      (kept_json_ += ':') += json;
      return true;
    case UnknownFields::dead_letter:
      return fail(Failure::invalid,
                  message("the schema{} has no field `{}`. Declare it in `schema`, or set "
                          "`unknown_fields` to keep or count",
                          decoding_.inferred ? ", inferred from the first records," : "",
                          excerpt(place.path())));
  }
  std::unreachable();
}

bool RowBuilder::check_nothing_is_lost() {
  if (pending_counts_.empty() || decoding_.options.unknown_fields) return true;
  return fail(Failure::invalid,
              "the record has none of the schema's fields. If it wraps a list of records, declare "
              "that list and Explode it, as `millrace init` does. For a row of NULLs, set "
              "`unknown_fields: count`");
}

void RowBuilder::keep_row(RecordId record) {
  decoded_.records.push_back(record);
  for (std::int64_t* count : pending_counts_) ++*count;
  pending_counts_.clear();
  if (!kept_) return;
  if (kept_json_.empty()) {
    kept_->append_null();
  } else {
    kept_->append_text(kept_json_ += '}');
    kept_json_.clear();
  }
}

void RowBuilder::drop_row(RecordId record) {
  row_.truncate(decoded_.records.size());
  pending_counts_.clear();
  kept_json_.clear();
  failure_.row = record;
  decoded_.failures.push_back(std::move(failure_));
}

Decoded RowBuilder::finish(Origin origin) {
  arrow::ArrayDataVector columns = row_.finish()->child_data;
  if (kept_) columns.push_back(kept_->finish());
  if (!decoding_.options.filename_column.empty()) {
    ColumnBuilder names(decoding_.schema->fields().back(), decoded_.records.size());
    while (names.size() < decoded_.records.size()) names.append_text(origin.source);
    columns.push_back(names.finish());
  }
  decoded_.columns =
      arrow::RecordBatch::Make(decoding_.schema, std::ssize(decoded_.records), std::move(columns));
  decoded_.origin = std::move(origin);
  for (const auto& [path, count] : unknown_counts_) {
    if (count > 0) decoded_.counts[decoding_.unknown_label(path)] += count;
  }
  return std::move(decoded_);
}

}  // namespace millrace
