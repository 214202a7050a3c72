#include "operators/rows/lookup_table.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "base/text.h"
#include "base/units.h"
#include "host/log.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// With a record missing, a table would give wrong answers unseen, so one failure fails it all.
ColumnsPtr rows_of(const Decoded& chunk, std::int64_t lines_before) {
  if (chunk.failures.empty()) return chunk.columns;
  const Rejection& failure = chunk.failures.front();
  const std::int64_t line = lines_before + 1 + chunk.origin.records[failure.row].position;
  throw JobError(message("{}:{}: {}", chunk.origin.source, line, failure.reason));
}

ColumnsPtr read_whole(Source& source, Timestamp now) {
  source.open({.chunk_bytes = kMiB});
  arrow::RecordBatchVector parts;
  std::map<PartitionId, std::int64_t> lines;
  for (Backlog backlog = source.poll(now); !backlog.finished; backlog = source.poll(now)) {
    if (!backlog.waiting_for.empty()) throw JobError(backlog.waiting_for);
    const PartitionId partition = backlog.ready.front();
    if (Chunk chunk = source.read(partition)) {
      const Decoded decoded = chunk();
      parts.push_back(rows_of(decoded, lines[partition]));
      lines[partition] += decoded.extent;
    }
  }
  return must(
      must(arrow::Table::FromRecordBatches(source.schema(), parts))->CombineChunksToBatch());
}

std::string failure(const LookupSource& source, const std::runtime_error& error) {
  return message("cannot read the lookup table in {}: {}", source.name, error.what());
}

}  // namespace

LookupTable::LookupTable(LookupSource source) : source_(std::move(source)) {
  try {
    source_.schema = source_.open(source_.schema)->schema();
  } catch (const std::runtime_error& error) {
    throw PipelineError(failure(source_, error), source_.name);
  }
}

ColumnsPtr LookupTable::rows(Timestamp now) {
  const std::scoped_lock lock(mutex_);
  if (now < due_) return rows_;
  try {
    rows_ = read_whole(*source_.open(schema()), now);
  } catch (const std::runtime_error& error) {
    if (!rows_) throw JobError(failure(source_, error));
    notice(failure(source_, error) + "\nIts last reading serves until the next refresh.");
  }
  due_ = source_.refresh ? now + *source_.refresh : kEndOfTime;
  return rows_;
}

}  // namespace millrace
