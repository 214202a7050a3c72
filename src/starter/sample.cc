#include "starter/sample.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/inference.h"
#include "host/status.h"
#include "io/files/file_reader.h"
#include "io/files/text_stream.h"

namespace millrace {
namespace {

constexpr std::int64_t kSampleBytes = 8 * kMiB;
/// What a smaller file counts as, since opening it is most of its cost.
constexpr std::int64_t kLeastFileBytes = kSampleBytes / 256;

std::string text_at_start(const FileStatus& file, const std::string& encoding, std::size_t most) {
  TextStream stream(file, encoding);
  std::string text;
  while (text.size() < most && !stream.at_end()) {
    const std::size_t had = text.size();
    text.resize(std::min(most, had + 64 * kKiB));
    text.resize(had + stream.read(std::span(text).subspan(had)));
  }
  return text;
}

void show_to(Inference& inference, const std::string& path, const std::string& encoding) {
  std::int64_t room = kSampleBytes;
  for (const FileStatus& file : require_files(path)) {
    const std::string head = text_at_start(file, encoding, room);
    inference.add_head({file.path, head, std::ssize(head) < room});
    room -= std::max(std::ssize(head), kLeastFileBytes);
    if (room <= 0) break;
  }
}

std::string head_of_sample(const FileStatus& file, const std::string& encoding) {
  if (file.is_pipe) {
    throw PipelineError("a sample is read several times, so it cannot be a pipe. Save it first.");
  }
  std::string head = text_at_start(file, encoding, 4 * kKiB);
  if (!head.empty()) return head;
  throw PipelineError(message("`{}` is empty, so it is no sample.", file.path));
}

bool begins_as_json(std::string head) {
  std::erase_if(head, [](unsigned char byte) { return std::isgraph(byte) == 0; });
  return head.starts_with('{') || head.starts_with("[{");
}

Sample read_sample_as(RecordFormat format, const std::string& path, ReadOptions known) {
  known.format = format;
  return read_sample(path, with_inferred_schema(path, std::move(known)));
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

ReadOptions with_inferred_schema(const std::string& path, ReadOptions read) {
  read.schema = nullptr;
  if (read.format == RecordFormat::parquet || read.format == RecordFormat::text) {
    read.schema = FileOpener(path, read).schema();
    return read;
  }
  Inference inference(read);
  show_to(inference, path, read.encoding);
  read.schema = inference.schema();
  if (read.schema) return read;
  throw PipelineError(message("`{}` begins with no readable record, so it is no sample.", path));
}

Sample read_sample(const std::string& path, const ReadOptions& read) {
  FileOpener opener(path, read);
  opener.set_chunk_bytes(kMiB);
  Sample sample{.path = path, .read = read};
  std::vector<ColumnsPtr> chunks{must(arrow::RecordBatch::MakeEmpty(opener.schema()))};
  std::int64_t room = kSampleBytes;
  for (const FileStatus& file : require_files(path)) {
    for (const auto reader = opener.open(file, {}); sample.is_whole && !reader->at_end();) {
      Chunk chunk = reader->read(/*complete=*/true);
      if (!chunk) continue;
      sample.is_whole = room > 0;
      if (!sample.is_whole) break;
      room -= reader->at_end() ? std::clamp<std::int64_t>(file.size, kLeastFileBytes, kMiB) : kMiB;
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

Sample read_unknown_sample(const std::string& path, const ReadOptions& known) try {
  const auto read_as = [&](RecordFormat format) { return read_sample_as(format, path, known); };
  const FileStatus first = require_files(path).front();
  const std::string head = head_of_sample(first, known.encoding);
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
  Sample jagged = read_sample_as(read.format, sample.path, read);
  if (sample.failures - jagged.failures >= habit) sample = std::move(jagged);
}

bool header_recurs_as_value(const Sample& sample) {
  if (sample.read.format != RecordFormat::csv || !sample.read.csv.header) return false;
  return std::ranges::any_of(std::views::iota(0, sample.rows->num_columns()), [&](int field) {
    const auto texts = std::dynamic_pointer_cast<arrow::StringArray>(sample.rows->column(field));
    return texts && std::ranges::contains(*texts, sample.rows->column_name(field));
  });
}

std::vector<std::string> near_misses_in(const Sample& sample) {
  if (sample.read.format != RecordFormat::csv) return {};
  Inference inference(sample.read);
  show_to(inference, sample.path, sample.read.encoding);
  return inference.doubts();
}

char delimiter_of(const Sample& sample) {
  const FileStatus first = require_files(sample.path).front();
  const std::string head = text_at_start(first, sample.read.encoding, kMiB);
  const auto layout = find_layout({first.path, head, true}, sample.read, nullptr);
  return layout && layout->csv ? layout->csv->dialect.delimiter : ',';
}

}  // namespace millrace
