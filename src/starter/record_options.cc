#include "starter/record_options.h"

#include <algorithm>
#include <cctype>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/characters.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/schema.h"
#include "starter/yaml_writing.h"

namespace millrace {
namespace {

std::string declared_type(const arrow::DataType& type);

std::string declared_field(const arrow::Field& field, std::string_view between) {
  const bool is_word = std::ranges::all_of(field.name(), is_word_letter);
  return message(is_word ? "{}{}{}" : "`{}`{}{}", field.name(), between,
                 declared_type(*field.type()));
}

/// As type_name(), with the types that only say how a value is read.
std::string declared_type(const arrow::DataType& type) {
  for (const char* name :
       {"JSON", "TIMESTAMP_SECONDS", "TIMESTAMP_MILLIS", "TIMESTAMP_MICROS", "TIMESTAMP_NANOS"}) {
    if (type.Equals(parse_type(name))) return name;
  }
  if (kind_of(type) == Kind::list)
    return message("ARRAY<{}>", declared_type(*type.field(0)->type()));
  if (kind_of(type) != Kind::record) return type_name(type);
  std::vector<std::string> fields;
  for (const auto& field : type.fields()) fields.push_back(declared_field(*field, " "));
  return message("STRUCT<{}>", join(fields));
}

bool reads_back(const std::string& text, const arrow::Schema& schema) try {
  return parse_schema(text)->Equals(schema);
} catch (const PipelineError&) {
  return false;
}

std::string schema_lines(const Sample& sample) {
  std::vector<std::string> fields;
  for (const auto& field : sample.read.schema->fields())
    fields.push_back(declared_field(*field, ":"));
  const std::string text = join(fields);
  if (!reads_back(text, *sample.read.schema)) {
    const bool has_header = sample.read.format == RecordFormat::csv && sample.read.csv.header;
    return message("# A field's name has no short spelling, so each run infers the schema.\n{}",
                   has_header ? "header: true\n" : "");
  }
  const bool needs_escapes = std::ranges::any_of(
      text, [](unsigned char letter) { return letter == '{' || std::iscntrl(letter) != 0; });
  return message(
      "# From {} {} rows. A record that does not fit is a dead letter.\nschema: {}\n",
      sample.is_whole ? "all" : "the first", format_count(sample.rows->num_rows()),
      needs_escapes ? yaml_scalar(text) : ">-\n" + with_margin(join(fields, ",\n"), "  "));
}

/// Only files have an encoding, and only they have first lines to show the delimiter.
std::string framing_lines(const Sample& sample, bool is_stream) {
  const ReadOptions& read = sample.read;
  if (!is_stream) {
    return (read.encoding.empty() ? "" : message("encoding: {}\n", yaml_scalar(read.encoding))) +
           (read.csv.header ? ""
                            : "header: false  # The fields go by their order, so rename them\n");
  }
  if (read.format != RecordFormat::csv) return "";
  return message("delimiter: {}\n", yaml_scalar(std::string{delimiter_of(sample)}));
}

std::string spelling_lines(const ReadOptions& read, const Doubts& doubts, bool is_stream) {
  const Spelling& spelling = read.spelling;
  std::string lines;
  if (spelling.day_first)
    lines += message("dayfirst: {}\n", *spelling.day_first ? "true" : "false");
  if (spelling.decimal) {
    lines += message("decimal: \"{}\"\nthousands: \"{}\"\n", std::string{*spelling.decimal},
                     std::string{*spelling.thousands});
  }
  if (!read.csv.null_values.empty()) {
    std::vector<std::string> words;
    words.reserve(read.csv.null_values.size());
    for (const std::string& word : read.csv.null_values) words.push_back(yaml_scalar(word));
    lines +=
        message(is_stream ? "# Send an empty field where the sample has {}.\n"
                          : "# These mean NULL in every field, text included.\nna_values: [{}]\n",
                join(words));
  }
  if (read.csv.allows_jagged_rows) {
    lines += is_stream
                 ? "# Send every field, though many records in the sample are short.\n"
                 : "# Many records are short. The fields that they lack at the end are NULL.\n"
                   "allow_jagged_rows: true\n";
  }
  if (doubts.nulls) {
    lines +=
        "# NA may be a code in one field and NULL in another, so it is left as text. If it is\n"
        "# always NULL, list it in `na_values`, and give those fields their types.\n";
  }
  if (doubts.dates) {
    lines +=
        "# Dates such as 03/04/2026 have two readings, so they are left as STRING. Say which\n"
        "# is meant, and make them DATE or TIMESTAMP.\n"
        "# dayfirst: true\n";
  }
  if (doubts.numbers) {
    lines +=
        "# Numbers such as 1,234 have two readings, so they are left as STRING. Say which is\n"
        "# meant, and make them INT64 or FLOAT64.\n"
        "# decimal: \",\"\n"
        "# thousands: \".\"\n";
  }
  return lines;
}

std::string event_time_lines(const std::optional<TimeGuess>& guess, bool is_stream) {
  if (!guess) return "# Windows need a field that dates every row.\n# event_time: FIELD\n";
  std::string lines =
      "# What windows go by. A record without it is a dead letter.\n"
      "# A time that names no zone is UTC, unless you add `time_zone`.\n";
  if (!is_stream) return lines + message("event_time: {}\n", yaml_scalar(guess->field));
  using namespace std::chrono;
  const Duration disorder = std::min<Duration>(ceil<seconds>(guess->disorder), days(365));
  return lines + message(
                     "# The sample is up to {} out of order.\n"
                     "event_time: {field: {}, max_delay: {}}\n",
                     format_duration(disorder), yaml_scalar(guess->field),
                     format_duration(floor<minutes>(disorder) + 1min));
}

}  // namespace

std::string record_options(const Findings& findings, bool is_stream) {
  const Sample& sample = findings.sample;
  std::string framing = framing_lines(sample, is_stream);
  if (sample.read.format == RecordFormat::text) return framing;
  return framing + schema_lines(sample) + spelling_lines(sample.read, findings.doubts, is_stream) +
         event_time_lines(findings.event_time, is_stream);
}

}  // namespace millrace
