#include "starter/sample.h"

#include <algorithm>
#include <cctype>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "host/status.h"
#include "io/files/file_heads.h"
#include "io/files/file_reader.h"

namespace millrace {
namespace {

/// What a smaller file counts as, since opening it is most of its cost.
constexpr std::int64_t kLeastFileBytes = kSampleBytes / kMostFilesSampled;

std::string glance_at(const FileStatus& file, const std::string& encoding) {
  if (file.is_pipe) {
    throw PipelineError("a sample is read several times, so it cannot be a pipe. Save it first.");
  }
  TextStream stream(file, encoding);
  std::string head;
  read_on(stream, 4 * kKiB, head);
  if (!head.empty()) return head;
  throw PipelineError(message("`{}` is empty, so it is no sample.", file.path));
}

bool begins_as_json(std::string head) {
  std::erase_if(head, [](unsigned char byte) { return std::isgraph(byte) == 0; });
  return head.starts_with('{') || head.starts_with("[{");
}

void adopt(const Inference& inference, Sample& sample) {
  sample.read.schema = inference.schema();
  if (!sample.read.schema) {
    throw PipelineError(
        message("`{}` begins with no readable record, so it is no sample.", sample.path));
  }
  if (sample.read.format == RecordFormat::csv) sample.near_misses = inference.doubts();
  sample.header_doubt = inference.header_doubt();
}

Sample read_sample_as(RecordFormat format, const std::string& path, const ReadOptions& known) {
  Sample sample{.path = path, .read = known};
  sample.read.format = format;
  if (format == RecordFormat::parquet || format == RecordFormat::text) {
    sample.read.schema = FileOpener(path, sample.read).schema();
  } else {
    Inference inference(sample.read);
    sample.heads = std::make_shared<const std::vector<FileHead>>(
        sample_heads(require_files(path), sample.read, Sampling::deep, inference));
    adopt(inference, sample);
  }
  sample.read_rows();
  return sample;
}

bool has_time_of_day(std::string_view text) {
  constexpr std::string_view kClock = "00:00:00";
  const auto fits = [](unsigned char letter, char wanted) {
    return wanted == ':' ? letter == ':' : std::isdigit(letter) != 0;
  };
  return std::ranges::contains_subrange(text, kClock, fits);
}

/// A log has commas too, but no row of names above lines of the same width.
std::optional<Sample> sample_if_table(const std::string& path, const ReadOptions& known) try {
  Sample table = read_sample_as(RecordFormat::csv, path, known);
  if (std::ranges::any_of(table.read.schema->field_names(), has_time_of_day)) return std::nullopt;
  if (table.rows->num_columns() > 1 && table.failures < table.rows->num_rows()) return table;
  return std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace

Sample Sample::inferred_with(ReadOptions other) const {
  other.schema = nullptr;
  Sample sample{.path = path, .heads = heads, .read = std::move(other)};
  Inference inference(sample.read);
  for (const FileHead& head : *heads) inference.add_head(head.view());
  adopt(inference, sample);
  return sample;
}

void Sample::read_rows() {
  FileOpener opener(path, read);
  opener.set_chunk_bytes(kMiB);
  failures = 0;
  is_whole = true;
  std::vector<ColumnsPtr> chunks{must(arrow::RecordBatch::MakeEmpty(opener.schema()))};
  std::int64_t room = kSampleBytes;
  for (const FileStatus& file : require_files(path)) {
    for (const auto reader = opener.open(file, {}); is_whole && !reader->at_end();) {
      Chunk chunk = reader->read(/*complete=*/true);
      if (!chunk) continue;
      is_whole = room > 0;
      if (!is_whole) break;
      room -= reader->at_end() ? std::clamp<std::int64_t>(file.size, kLeastFileBytes, kMiB) : kMiB;
      const Decoded decoded = chunk();
      chunks.push_back(decoded.columns);
      if (failures == 0 && !decoded.failures.empty()) {
        first_failure = decoded.failures.front().reason;
      }
      failures += std::ssize(decoded.failures);
    }
    if (!is_whole) break;
  }
  rows = must(arrow::ConcatenateRecordBatches(chunks));
}

Sample read_unknown_sample(const std::string& path, const ReadOptions& known) try {
  const auto read_as = [&](RecordFormat format) { return read_sample_as(format, path, known); };
  const FileStatus first = require_files(path).front();
  const std::string head = glance_at(first, known.encoding);
  if (!known.csv.header) return read_as(RecordFormat::csv);
  if (head.starts_with("PAR1")) return read_sample_as(RecordFormat::parquet, path, {});
  if (begins_as_json(head)) return read_as(RecordFormat::json);
  const std::string name = to_lower(first.path.substr(first.path.rfind('/') + 1));
  if (name.contains(".csv") || name.contains(".tsv")) return read_as(RecordFormat::csv);
  if (!name.contains(".log")) {
    if (std::optional<Sample> table = sample_if_table(path, known)) return *std::move(table);
  }
  Sample text = read_as(RecordFormat::text);
  if (text.failures < text.rows->num_rows()) return text;
  throw PipelineError(
      message("`{}` is not JSON, CSV, Parquet or text. Unpack it, or export it as one of these.",
              first.path));
} catch (const JobError& error) {
  throw PipelineError(error.what());
}

void allow_usual_jagged_rows(Sample& sample) {
  const std::int64_t habit =
      std::max<std::int64_t>(3, (sample.rows->num_rows() + sample.failures) / 4);
  if (sample.read.format != RecordFormat::csv || sample.failures < habit) return;
  ReadOptions read = sample.read;
  read.csv.allows_jagged_rows = true;
  Sample jagged = sample.inferred_with(read);
  jagged.read_rows();
  if (sample.failures - jagged.failures >= habit) sample = std::move(jagged);
}

char delimiter_of(const Sample& sample) {
  const auto layout = find_layout(sample.heads->front().view(), sample.read, nullptr);
  return layout && layout->csv ? layout->csv->dialect.delimiter : ',';
}

}  // namespace millrace
