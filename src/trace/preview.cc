#include "trace/preview.h"

#include "base/text.h"
#include "graph/step_facts.h"
#include "host/log.h"
#include "io/messages/transient_source.h"
#include "millrace/errors.h"
#include "trace/glimpse.h"
#include "trace/raw_events.h"
#include "trace/tapped_graph.h"

namespace millrace {
namespace {

std::unique_ptr<Source> harmless(std::unique_ptr<Source> source, const Step& step,
                                 const std::string& archive) {
  const auto* transient = dynamic_cast<const TransientSource*>(source.get());
  if (transient == nullptr || !transient->takes_from_others()) return source;
  if (ArchiveFolder(archive, step.name).files().empty()) {
    throw PipelineError(
        message("a preview of `{}` would keep its messages from any job that reads them, and it "
                "has archived none to show instead. Run the job for a moment first, or preview a "
                "copy of the pipeline that reads a file.",
                step.name),
        step.name);
  }
  notice(message("`{}` is read from its archive.", step.name));
  return raw_events_of(std::move(source), step.name, {archive, Runs::last});
}

void keep_first(std::int64_t most, const Batch& batch, Preview::Outflow& outflow) {
  Rows kept;
  for (const RowId row : batch.rows()) {
    if (!batch.retracts(row) && ++outflow.rows <= most) kept.push_back(row);
  }
  if (!kept.empty()) outflow.first_rows.push_back(batch.take(kept));
}

}  // namespace

Preview preview_of(Graph graph, JobOptions options, const std::string& archive, std::int64_t rows) {
  Preview preview{.dead_letters = {"dead_letters", dead_letter_schema()}};
  std::atomic<bool> is_cut_short = false;
  const Taps taps{
      .stand_in =
          [&](std::unique_ptr<Source> source, const Step& step) {
            return glimpse_of(harmless(std::move(source), step, archive), is_cut_short);
          },
      .look_at = [&](Stream stream) -> Look {
        preview.outflows.push_back({stream_name(graph, stream), graph.shape(stream).schema});
        return [&, index = preview.outflows.size() - 1](const Batch& batch) {
          keep_first(rows, batch, preview.outflows[index]);
        };
      },
      .dead_letters = [&](const Batch& batch) { keep_first(rows, batch, preview.dead_letters); }};
  // So that the first rows to come are the first rows.
  options.threads = 1;
  try {
    preview.ledger = run_tapped(graph, std::move(options), taps);
  } catch (const JobError& error) {
    preview.failure = error.what();
  }
  std::erase_if(preview.ledger.lines,
                [&](const Ledger::Line& line) { return !graph.has_step(line.step); });
  preview.is_cut_short = is_cut_short;
  return preview;
}

}  // namespace millrace
