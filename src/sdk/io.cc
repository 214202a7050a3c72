#include "millrace/io.h"

#include "io/duckdb/duckdb_sink.h"
#include "io/files/console_sink.h"
#include "io/files/file_sink.h"
#include "io/files/file_source.h"
#include "io/memory/memory_source.h"
#include "sdk/builder.h"
#include "sdk/objects.h"

namespace millrace {
namespace {

struct Format {
  const char* name;
  RecordFormat read;
  OutputFormat write;
};

Format format_of(detail::FileFormat format) {
  switch (format) {
    case detail::FileFormat::json: return {"Json", RecordFormat::json, OutputFormat::json};
    case detail::FileFormat::csv: return {"Csv", RecordFormat::csv, OutputFormat::csv};
    case detail::FileFormat::text: return {"Text", RecordFormat::text, OutputFormat::text};
    case detail::FileFormat::parquet:
      return {"Parquet", RecordFormat::parquet, OutputFormat::parquet};
  }
  std::unreachable();
}

WriteDisposition disposition(bool truncate) {
  return truncate ? WriteDisposition::truncate : WriteDisposition::append;
}

}  // namespace

namespace detail {

Node add_file_source(Builder& builder, const FileInput& input) {
  const Format format = format_of(input.format);
  FileSourceOptions options{.path = input.path,
                            .read = {.format = format.read},
                            .watch = input.watch,
                            .assume_new = input.assume_new};
  if (input.record != nullptr) options.read.schema = schema_of(*input.record, Required::yes);
  return builder.read(
      std::string("ReadFrom") + format.name,
      [&](const std::string&) { return make_file_source(std::move(options)); },
      event_time_of(input.event_time));
}

Node add_create(Builder& builder, const Type& type, Type::Items elements, const TimeField& time) {
  const ColumnsPtr rows = to_columns(type, schema_of(type), elements.first, elements.count);
  return builder.read(
      "Create", [&](const std::string&) { return make_create_source(rows); }, event_time_of(time));
}

void add_file_sink(Node input, FileFormat format, const std::string& path, bool truncate) {
  const FileSinkOptions options{path, {format_of(format).write}, disposition(truncate)};
  input.builder->write(
      std::string("WriteTo") + format_of(format).name, input,
      [&](const std::string&, const Shape& rows) { return make_file_sink(options, rows.schema); });
}

}  // namespace detail

void WriteToDuckDB::expand(const AnyCollection& input) const {
  input.builder().write("WriteToDuckDB", input.node(), [&](const std::string&, const Shape& rows) {
    return make_duckdb_sink({path,
                             {.name = table,
                              .write_disposition = disposition(truncate),
                              .key = key.names,
                              .order_by = order_by.name}},
                            rows.schema);
  });
}

void Print::expand(const AnyCollection& input) const {
  input.builder().write("Print", input.node(), [&](const std::string&, const Shape& rows) {
    return make_console_sink(to_stderr ? Console::error : Console::out, {}, rows.schema);
  });
}

}  // namespace millrace
