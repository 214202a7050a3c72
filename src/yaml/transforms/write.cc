#include "base/text.h"
#include "io/duckdb/duckdb_sink.h"
#include "io/files/file_sink.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/read.h"
#include "yaml/transforms/sink_options.h"

namespace millrace {
namespace {

using Type = Option::Type;

StepType write_to_duckdb() {
  return {
      .name = "WriteToDuckDB",
      .summary = "Writes rows to a table in a DuckDB file.",
      .options = {{"path", Type::text, "The database file, created if it is missing.", kRequired},
                  {"table", Type::text, "`name` or `schema.name`, created if missing.", kRequired},
                  key_option(),
                  order_by_option(),
                  disposition_option()},
      .lacks = {{"create_disposition", "A missing table is always created."},
                {"error_handling", "Check the rows with Validate before they are written."}},
      .build = [](const StepSpec& step) {
        return make_duckdb_sink({step.config["path"].text(), table_options_in(step.config)},
                                step.input().schema);
      }};
}

/// `encoding_of` reads the options that only this format has.
StepType write_files(std::string name, std::string summary, std::vector<Option> options,
                     Encoding (*encoding_of)(const Config&)) {
  options.insert(options.begin(),
                 {"path", Type::text,
                  "What each file's name begins with, or \"-\" for standard output.", kRequired});
  options.push_back(disposition_option());
  constexpr const char* kOneFileEach = "Each checkpoint writes one file, named after `path`.";
  return {.name = std::move(name),
          .summary = std::move(summary),
          .options = std::move(options),
          .lacks = {{"num_shards", kOneFileEach},
                    {"file_naming", kOneFileEach},
                    {"shard_name_template", kOneFileEach}},
          .build = [encoding_of](const StepSpec& step) {
            return make_file_sink({.path = step.config["path"].text(),
                                   .encoding = encoding_of(step.config),
                                   .write_disposition = disposition_of(step.config)},
                                  step.input().schema);
          }};
}

Encoding csv_encoding(const Config& config) {
  return {.format = OutputFormat::csv,
          .delimiter = character_in(config["delimiter"]).value_or(','),
          .header = config["header"].flag_or(true),
          .spreadsheet = config["spreadsheet"].flag_or(false)};
}

Encoding parquet_encoding(const Config& config) {
  Encoding encoding{.format = OutputFormat::parquet};
  encoding.compression = to_lower(config["compression"].text_or(encoding.compression));
  return encoding;
}

}  // namespace

void add_write_steps(Catalogue& catalogue) {
  catalogue.add(write_to_duckdb());
  catalogue.add(write_files("WriteToJson", "Writes files of JSON, one object a line.", {},
                            [](const Config&) { return Encoding{OutputFormat::json}; }));
  catalogue.add(write_files("WriteToText", "Writes each row's only field as a line of text.", {},
                            [](const Config&) { return Encoding{OutputFormat::text}; }));
  catalogue.add(write_files(
      "WriteToCsv", "Writes CSV files.",
      {{"delimiter", Type::text, "The character between fields. A comma by default."},
       {"header", Type::flag, "Whether a file begins with the names. It does by default."},
       {"spreadsheet", Type::flag, "For people to open: marked as UTF-8, and `=1+1` stays text."}},
      csv_encoding));
  catalogue.add(write_files("WriteToParquet", "Writes Parquet files.",
                            {{.name = "compression",
                              .type = Type::choice,
                              .help = "How pages are compressed. `snappy` by default.",
                              .choices = {"snappy", "zstd", "gzip", "none"}}},
                            parquet_encoding));
}

}  // namespace millrace
