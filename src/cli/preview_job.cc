#include "cli/preview_job.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/characters.h"
#include "cli/memory_watch.h"
#include "cli/print.h"
#include "cli/row_table.h"
#include "cli/status_text.h"
#include "data/json_text.h"
#include "host/log.h"
#include "trace/preview.h"

namespace millrace {
namespace {

constexpr std::int64_t kMostRowsPreviewed = 10'000;

std::string shortened(std::string cell) {
  constexpr std::size_t kLongestCell = 76;
  if (cell.size() <= kLongestCell) return cell;
  return message("{}...", first_bytes(cell, kLongestCell - 3));
}

bool is_in_windows(const Batch& batch) {
  return batch.windows && batch.windows->front().start != kBeginningOfTime;
}

std::string outflow_text(const Preview::Outflow& outflow) {
  std::string heading =
      message("{}: {}\n\n", printable(outflow.name), count_of(outflow.rows, "row"));
  if (outflow.rows == 0) return heading;
  const bool shows_windows = std::ranges::all_of(outflow.first_rows, is_in_windows);
  std::vector<TextTable::Column> columns = columns_of(*outflow.schema);
  if (shows_windows) columns.push_back({"(window start)"});
  TextTable table(std::move(columns));
  for (const Batch& batch : outflow.first_rows) {
    for (const RowId row : batch.rows()) {
      std::vector<std::string> cells = plain_cells(*batch.columns, row);
      for (std::string& cell : cells) cell = shortened(std::move(cell));
      if (shows_windows) cells.push_back(format_timestamp((*batch.windows)[row].start));
      table.add_row(std::move(cells));
    }
  }
  return message("{}{}\n", heading, table.take_lines());
}

/// With only the fields that say what went wrong.
Preview::Outflow in_brief(Preview::Outflow letters) {
  const std::vector<int> fields =
      field_indices(*letters.schema, {"step", "kind", "position", "reason"});
  for (Batch& batch : letters.first_rows) {
    batch = batch.project(fields);
    batch.windows = nullptr;
    letters.schema = batch.columns->schema();
  }
  return letters;
}

}  // namespace

Parameter preview_flag() {
  return {"--preview", "N", "Show the first N rows of each step, and write nothing"};
}

Exit preview_job(const JobDefinition& definition, const Arguments& arguments) {
  const std::int64_t rows = *arguments.integer("--preview", 1, kMostRowsPreviewed);
  if (arguments.has("--report")) {
    throw PipelineError("--preview writes nothing, so leave out --report.");
  }
  ReadyJob job(definition, arguments);
  const MemoryWatch memory(job.options.memory);
  Preview preview = preview_of(std::move(job.graph), job.options, job.archive, rows);
  preview.outflows.push_back(in_brief(preview.dead_letters));
  for (const Preview::Outflow& outflow : preview.outflows) {
    // The chunk in which a job fails is not seen, so "0 rows" could be untrue.
    if (!preview.failure || outflow.rows > 0) print(outflow_text(outflow));
  }
  if (!preview.failure) {
    notice(message("{}\nPreviewed here, from empty state: {}. Nothing was written.",
                   ledger_text(preview.ledger), totals_text(preview.ledger)));
  }
  if (preview.is_cut_short) {
    notice("That is only the start of the input, so totals and joins are partial.");
  }
  if (preview.failure) throw JobError(*preview.failure);
  return Exit::done;
}

}  // namespace millrace
