#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/types.h"

namespace millrace {

enum class RecordFormat : std::uint8_t { json, csv, text, parquet };

/// What becomes of a field that a record has and its schema lacks.
enum class UnknownFields : std::uint8_t {
  count,        // it is left out, and the ledger counts it by name
  keep,         // it goes into the column kUnknownFieldsColumn, a JSON object as text
  dead_letter,  // the record is invalid
};

inline constexpr auto kUnknownFieldsColumn = "unknown_fields";

/// How many records and lists may lie inside one another.
inline constexpr int kMaxNesting = 128;

/// How values are spelled, where their text alone cannot say.
struct Spelling {
  /// For times that name no zone: "Asia/Kolkata" or "+05:30". Empty means UTC.
  std::string time_zone;
  /// Whether 01/02/2026 is in February. Unset, such a date is invalid.
  std::optional<bool> day_first;
  /// The decimal mark in numbers that come as text: '.' or ','. Unset, it is the point or a
  /// comma that can be nothing else, but 1.234 is ambiguous in a CSV file with semicolons.
  std::optional<char> decimal;
  /// What sets groups of three digits apart.
  std::optional<char> thousands;

  bool leaves_comma_open() const { return !decimal && thousands != ','; }
};

struct CsvOptions {
  /// Unset, it is whichever of comma, semicolon, tab and bar the header has.
  std::optional<char> delimiter;
  char quote = '"';
  /// Lines that begin with it are passed over.
  std::optional<char> comment;
  /// Without one, the columns are the schema's fields in order.
  bool header = true;
  /// The pipeline says so, and inference need not doubt it.
  bool header_is_certain = false;
  /// Lines to pass over at the top of each file.
  int skip_rows = 0;
  /// Unquoted fields that mean NULL, as an empty one does.
  std::vector<std::string> null_values;
  /// A record may leave out its last fields, which are then NULL.
  bool allows_jagged_rows = false;
};

/// How bytes become rows.
struct ReadOptions {
  RecordFormat format = RecordFormat::json;
  /// A field that is not nullable is required. If null, a schema is inferred from the first
  /// records. Text has one STRING field, by default `line`.
  SchemaPtr schema;
  /// Unset, they are counted if `schema` was given, and are dead letters if it was inferred.
  std::optional<UnknownFields> unknown_fields;
  /// A longer record is a dead letter, which keeps this much of it.
  std::int64_t max_record_bytes = std::int64_t{16} << 20;
  /// If set, a last field of this name holds the path of each row's file.
  std::string filename_column;
  /// Of files that have no byte-order mark. Empty means UTF-8.
  std::string encoding;
  /// Whether an inferred schema makes dates and timestamps of text that spells them.
  bool infer_times = true;
  Spelling spelling;
  CsvOptions csv;

  std::string encoding_name() const { return encoding.empty() ? "UTF-8" : encoding; }
};

}  // namespace millrace
