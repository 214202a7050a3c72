#include "io/files/file_difference.h"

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

/// What to put after FROM. Text is compared as it was written, so no type is guessed.
std::string rows_of_files(std::vector<std::string> files, const Encoding& encoding,
                          bool holds_letters) {
  for (std::string& file : files) file = sql::quote_text(file);
  const std::string source = message("[{}], hive_partitioning = false", join(files));
  if (encoding.format == OutputFormat::json) {
    return message("(SELECT {} AS fields FROM read_ndjson_objects({}))",
                   holds_letters ? R"(json_merge_patch(json, '{"failed_at": null}'))" : "json",
                   source);
  }
  if (encoding.format == OutputFormat::parquet) {
    return compared_rows(message("read_parquet({}, union_by_name = true)", source), holds_letters);
  }
  return compared_rows(
      message(R"(read_csv({}, union_by_name = true, all_varchar = true, delim = {}, header = {}, )"
              R"(quote = '"', escape = '"', allow_quoted_nulls = false))",
              source, sql::quote_text({&encoding.delimiter, 1}),
              encoding.header ? "true" : "false"),
      holds_letters);
}

}  // namespace

std::optional<Difference> difference_of_files(const std::vector<std::string>& before,
                                              const std::vector<std::string>& after,
                                              const Encoding& encoding, const SinkContext& sink) {
  if (before.empty() && after.empty()) return Difference{};
  if (encoding.format == OutputFormat::text || std::ranges::any_of(before, is_object_path)) {
    return std::nullopt;
  }
  const auto rows = [&](const std::vector<std::string>& files, const auto& others) {
    if (!files.empty()) return rows_of_files(files, encoding, sink.dead_letters);
    return message("(FROM {} LIMIT 0)", rows_of_files(others, encoding, sink.dead_letters));
  };
  sink.disk->make_folder(sink.staging);
  sql::Connection connection(sql::Database::in_memory(
      {{"threads", "1"},
       {"memory_limit", message("{}B", std::max(sink.memory, kLeastMemoryToCompare))},
       {"temp_directory", sink.staging + "/spill"}}));
  try {
    return difference_between(connection, rows(before, after), rows(after, before), {});
  } catch (const sql::Error& error) {
    notice(message("The files of `{}` cannot be compared: {}", sink.step, error.summary()));
    return std::nullopt;
  }
}

}  // namespace millrace
