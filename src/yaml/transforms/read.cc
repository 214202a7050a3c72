#include "yaml/transforms/read.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "formats/json_rows.h"
#include "io/files/file_source.h"
#include "io/memory/memory_source.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/schema_option.h"

namespace millrace {
namespace {

using Type = Option::Type;
using Options = std::vector<Option>;

CsvOptions csv_options_in(const Config& config) {
  if (config["sep"] && config["delimiter"]) {
    config["sep"].fail("`sep` is another name for `delimiter`. Keep one.");
  }
  const CsvOptions csv{
      .delimiter = character_in(config[config["sep"] ? "sep" : "delimiter"]),
      .quote = character_in(config["quotechar"]).value_or('"'),
      .comment = character_in(config["comment"]),
      .header = config["header"].flag_or(true),
      .header_is_certain = static_cast<bool>(config["header"]),
      .skip_rows =
          config["skiprows"] ? static_cast<int>(config["skiprows"].integer_between(0, 10'000)) : 0,
      .null_values = config["na_values"].texts(),
      .allows_jagged_rows = config["allow_jagged_rows"].flag_or(false)};
  if (csv.delimiter == csv.quote) config["quotechar"].fail("the quote cannot be the delimiter");
  return csv;
}

Option infer_times_option() {
  return {"infer_times", Type::flag,
          "Without a `schema`, whether text that spells a date or a time becomes one. By default "
          "it does, unless the pipeline has Python."};
}

/// Beam would keep a type for each value.
void note_mixed_fields(const Config& elements, const arrow::Schema& inferred) {
  for (const auto& field : inferred.fields()) {
    if (!field->type()->Equals(arrow::utf8())) continue;
    for (const Config& element : elements.items()) {
      const Config value = element.is_map() ? element[field->name()] : element;
      const bool is_its_own = element.is_map() || field->name() == "element";
      if (!is_its_own || !value.is_scalar() || value.json().starts_with('"')) continue;
      value.note(message("`{}` has values of several types, so all are made text.", field->name()));
      break;
    }
  }
}

std::unique_ptr<Source> build_create(const StepSpec& step) {
  const SchemaPtr schema = schema_in(step.config["schema"]);
  const Config elements = step.config["elements"];
  const ColumnsPtr rows = elements.blame([&] {
    return rows_from_json(elements.json(), schema, step.config["infer_times"].flag_or(true));
  });
  if (!schema) note_mixed_fields(elements, *rows->schema());
  return make_create_source(rows);
}

Options options_of(RecordFormat format) {
  Options options{
      {"path", Type::text, "A file, a folder, a glob, or `-` for standard input.", kRequired},
      schema_option(),
      {"watch", Type::flag, "Keep following new, growing and rotated files."},
      {"assume_new", Type::flag, "A changed file under an old name holds only new records."},
      {"filename_column", Type::text, "A field to add, which holds the path of each row's file."},
      {"max_record_size", Type::byte_size,
       "A longer record is a dead letter. The default is 16MiB."}};
  if (format != RecordFormat::parquet) {
    options.push_back(
        {"encoding", Type::text,
         "Of files with no byte-order mark, such as `windows-1252`. The default is UTF-8."});
  }
  if (format == RecordFormat::text) return options;
  options.append_range(value_options());
  if (format != RecordFormat::parquet) options.push_back(infer_times_option());
  if (format != RecordFormat::csv) return options;
  options.append_range(Options{
      {"delimiter", Type::text, "By default, whichever of `,` `;` `|` and tab the header has."},
      {"sep", Type::text, "Another name for `delimiter`."},
      {"quotechar", Type::text, "The character that quotes a field. The default is `\"`."},
      {"comment", Type::text, "Lines that begin with this character are passed over."},
      {"header", Type::flag,
       "Whether the first line names the columns. If not, they are the schema's fields in order."},
      {"skiprows", Type::integer, "How many lines to pass over at the top of each file."},
      {"na_values", Type::texts, "Unquoted fields that mean NULL, as an empty one does."},
      {"allow_jagged_rows", Type::flag,
       "If true, the fields that a short record lacks are NULL."}});
  return options;
}

StepType file_reader(std::string name, std::string summary, RecordFormat format) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .options = options_of(format),
          .build = [format](const StepSpec& step) {
            return make_file_source({.path = step.config["path"].text(),
                                     .read = read_options_in(step.config, format),
                                     .watch = step.config["watch"].flag_or(false),
                                     .assume_new = step.config["assume_new"].flag_or(false)});
          }};
}

}  // namespace

std::optional<char> character_in(const Config& option) {
  if (!option) return std::nullopt;
  const std::string text = option.text();
  if (text == "\\t") return '\t';
  if (text.size() != 1 || text == "\n" || text == "\r") {
    option.fail(R"(this must be one ASCII character, such as ";" or "\t", and not a line's end.)");
  }
  return text.front();
}

ReadOptions read_options_in(const Config& config, RecordFormat format) {
  ReadOptions read{.format = format,
                   .schema = schema_in(config["schema"]),
                   .filename_column = config["filename_column"].text_or(""),
                   .encoding = config["encoding"].text_or(""),
                   .infer_times = config["infer_times"].flag_or(true),
                   .spelling = {.time_zone = config["time_zone"].text_or(""),
                                .day_first = config["dayfirst"].maybe(&Config::flag),
                                .decimal = character_in(config["decimal"]),
                                .thousands = character_in(config["thousands"])},
                   .csv = csv_options_in(config)};
  if (read.spelling.thousands == read.spelling.decimal.value_or('.')) {
    config["thousands"].fail("this is also the decimal mark. Set `decimal` to the other one.");
  }
  if (const Config size = config["max_record_size"]) read.max_record_bytes = size.byte_size();
  if (const Config unknown = config["unknown_fields"]) {
    read.unknown_fields =
        unknown.choice<UnknownFields>({{"count", UnknownFields::count},
                                       {"keep", UnknownFields::keep},
                                       {"dead_letter", UnknownFields::dead_letter}});
  }
  return read;
}

Options value_options() {
  return {{.name = "unknown_fields",
           .type = Type::choice,
           .help = "What becomes of a field that the schema lacks.",
           .choices = {"count", "keep", "dead_letter"}},
          {"time_zone", Type::text, "The zone of times that name none. The default is UTC."},
          {"dayfirst", Type::flag, "Whether 01/02/2026 is in February."},
          {.name = "decimal",
           .type = Type::choice,
           .help = "The decimal mark of numbers that come as text.",
           .choices = {".", ","}},
          {"thousands", Type::text, "What sets groups of three digits apart in such numbers."}};
}

std::vector<Option> table_file_options() {
  Options options = options_of(RecordFormat::csv);
  std::erase_if(options, [](const Option& option) {
    return option.name == "path" || option.name == "watch" || option.name == "filename_column" ||
           option.name == "unknown_fields" || option.name == "assume_new";
  });
  return options;
}

void add_read_steps(Catalogue& catalogue) {
  catalogue.add(file_reader("ReadFromJson", "Reads JSON Lines, or arrays of JSON objects.",
                            RecordFormat::json));
  catalogue.add(file_reader("ReadFromCsv", "Reads CSV files.", RecordFormat::csv));
  catalogue.add(file_reader("ReadFromParquet", "Reads Parquet files.", RecordFormat::parquet));
  catalogue.add(file_reader("ReadFromText", "Reads each line of text into the field `line`.",
                            RecordFormat::text));
  catalogue.add(
      {.name = "Create",
       .summary = "Makes rows of the elements written out in the pipeline.",
       .options = {{"elements", Type::list, "Maps, or plain values for a field named `element`.",
                    kRequired},
                   schema_option(),
                   infer_times_option(),
                   {"reshuffle", Type::flag, "Accepted for Beam's sake. It changes nothing."}},
       .build = build_create});
}

}  // namespace millrace
