#include "starter/sample.h"

#include <algorithm>
#include <cctype>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/inference.h"
#include "host/status.h"
#include "io/files/file_reader.h"

namespace millrace {
namespace {

constexpr std::size_t kSampleMiB = 8;

std::string head_of_sample(const FileStatus& file) {
  if (file.is_pipe) {
    throw PipelineError("a sample is read several times, so it cannot be a pipe. Save it first.");
  }
  std::string head(4 * kKiB, '\0');
  head.resize(open_stream(file)->read(head));
  if (!head.empty()) return head;
  throw PipelineError(message("`{}` is empty, so it is no sample.", file.path));
}

/// Only visible ASCII counts, so that a byte-order mark or UTF-16 makes no difference.
bool begins_as_json(std::string head) {
  std::erase_if(head, [](unsigned char byte) { return std::isgraph(byte) == 0; });
  return head.starts_with('{') || head.starts_with("[{");
}

/// A log has commas too, but no row of names above lines of the same width.
std::optional<Sample> sample_if_table(const std::string& path) try {
  Sample table = read_sample(path, with_inferred_schema(path, {.format = RecordFormat::csv}));
  if (table.rows->num_columns() > 1 && table.failures < table.rows->num_rows()) return table;
  return std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace

ReadOptions with_inferred_schema(const std::string& path, ReadOptions read) {
  read.schema = nullptr;
  if (read.format == RecordFormat::parquet || read.format == RecordFormat::text) {
    read.schema = FileOpener(path, read).schema();
    return read;
  }
  Inference inference(read);
  std::string head;
  std::size_t room = kSampleMiB * kMiB;
  for (const FileStatus& file : require_files(path)) {
    const auto stream = open_stream(file);
    head.resize(room);
    head.resize(stream->read(head));
    inference.add_head({file.path, head, stream->at_end()});
    if ((room -= head.size()) == 0) break;
  }
  if ((read.schema = inference.schema())) return read;
  throw PipelineError(message("`{}` begins with no readable record, so it is no sample.", path));
}

Sample read_sample(const std::string& path, const ReadOptions& read) {
  FileOpener opener(path, read);
  opener.set_chunk_bytes(kMiB);
  Sample sample{.path = path, .read = read};
  std::vector<ColumnsPtr> chunks{must(arrow::RecordBatch::MakeEmpty(opener.schema()))};
  for (const FileStatus& file : require_files(path)) {
    for (const auto reader = opener.open(file, {}); sample.is_whole && !reader->at_end();) {
      Chunk chunk = reader->read(/*complete=*/true);
      if (!chunk) continue;
      sample.is_whole = chunks.size() <= kSampleMiB;
      const Decoded decoded = chunk();
      chunks.push_back(decoded.columns);
      if (sample.failures == 0 && !decoded.failures.empty()) {
        sample.first_failure = decoded.failures.front().reason;
      }
      sample.failures += std::ssize(decoded.failures);
    }
    if (!sample.is_whole) break;
  }
  sample.rows = must(arrow::ConcatenateRecordBatches(chunks));
  return sample;
}

Sample read_sample(const std::string& path) try {
  const auto read_as = [&](RecordFormat format) {
    return read_sample(path, with_inferred_schema(path, {.format = format}));
  };
  const FileStatus first = require_files(path).front();
  const std::string head = head_of_sample(first);
  if (head.starts_with("PAR1")) return read_as(RecordFormat::parquet);
  if (begins_as_json(head)) return read_as(RecordFormat::json);
  const std::string name = to_lower(first.path.substr(first.path.rfind('/') + 1));
  if (name.contains(".csv") || name.contains(".tsv")) return read_as(RecordFormat::csv);
  if (!name.contains(".log")) {
    if (std::optional<Sample> table = sample_if_table(path)) return *std::move(table);
  }
  Sample text = read_as(RecordFormat::text);
  if (text.failures < text.rows->num_rows()) return text;
  throw PipelineError(
      message("`{}` is not JSON, CSV, Parquet or text. Unpack it, or export it as one of these.",
              first.path));
} catch (const JobError& error) {
  throw PipelineError(error.what());
}

}  // namespace millrace
