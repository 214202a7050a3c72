#include "io/files/file_queries.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "host/disk.h"
#include "host/log.h"
#include "io/files/bucket.h"
#include "io/tables/difference.h"
#include "sql/quote.h"

namespace millrace {
namespace {

/// DuckDB cannot group and spill with less.
constexpr std::int64_t kLeastMemoryToCompare = 128 * kMiB;

sql::Connection connect_for(const SinkContext& sink) {
  sink.disk->make_folder(sink.staging);
  return sql::Connection(sql::Database::in_memory(
      {{"threads", "1"},
       {"memory_limit", message("{}B", std::max(sink.memory, kLeastMemoryToCompare))},
       {"temp_directory", sink.staging + "/spill"}}));
}

/// What to put after FROM. Text is read as it was written, so no type is guessed.
std::string table_of_files(std::vector<std::string> files, const Encoding& encoding) {
  for (std::string& file : files) file = sql::quote_text(file);
  const std::string source = message("[{}], hive_partitioning = false", join(files));
  if (encoding.format == OutputFormat::json) return message("read_ndjson_objects({})", source);
  if (encoding.format == OutputFormat::parquet) {
    return message("read_parquet({}, union_by_name = true)", source);
  }
  return message(
      R"(read_csv({}, union_by_name = true, all_varchar = true, delim = {}, header = {}, )"
      R"(quote = '"', escape = '"', allow_quoted_nulls = false))",
      source, sql::quote_text({&encoding.delimiter, 1}), encoding.header ? "true" : "false");
}

}  // namespace

std::optional<Difference> difference_of_files(const std::vector<std::string>& before,
                                              const std::string& rows,
                                              const std::vector<std::string>& after,
                                              const Encoding& encoding, const SinkContext& sink) {
  if (before.empty() && after.empty()) return Difference{};
  if (encoding.format == OutputFormat::text || std::ranges::any_of(before, is_object_path)) {
    return std::nullopt;
  }
  const auto side = [&](const auto& files, const auto& others, const std::string& condition) {
    // A side without files takes its columns from the other.
    const std::string table =
        message("(FROM {} WHERE {})", table_of_files(files.empty() ? others : files, encoding),
                files.empty() ? "false" : condition);
    if (!sink.dead_letters || encoding.format != OutputFormat::json) {
      return compared_rows(table, sink.dead_letters);
    }
    return message("(SELECT json_merge_patch(json, {}) AS fields FROM {})",
                   R"('{"failed_at": null}')", table);
  };
  try {
    sql::Connection connection = connect_for(sink);
    return difference_between(connection, side(before, after, rows.empty() ? "true" : rows),
                              side(after, before, "true"), {});
  } catch (const sql::Error& error) {
    notice(message("The files of `{}` cannot be compared: {}", sink.step, error.summary()));
    return std::nullopt;
  }
}

std::int64_t remove_from_parquet(const std::vector<std::string>& files, const std::string& rows,
                                 const std::string& scratch, const SinkContext& sink) {
  if (files.empty()) return 0;
  const Encoding parquet{.format = OutputFormat::parquet};
  sql::Connection connection = connect_for(sink);
  const std::string touched = message("SELECT filename, count(*) FROM {} WHERE {} GROUP BY 1",
                                      table_of_files(files, parquet), rows);
  std::int64_t removed = 0;
  for (const auto& found : connection.run(touched).texts()) {
    const std::string file = found[0].value_or("");
    const std::string copy =
        message("COPY (FROM {} WHERE NOT coalesce({}, false)) TO {} (FORMAT parquet)",
                table_of_files({file}, parquet), rows, sql::quote_text(scratch));
    const bool keeps_any = connection.run(copy).rows_changed() > 0;
    sink.disk->sync(scratch);
    sink.disk->rename(scratch, file);
    if (!keeps_any) sink.disk->remove(file);
    removed += std::stoll(found[1].value_or("0"));
  }
  return removed;
}

}  // namespace millrace
