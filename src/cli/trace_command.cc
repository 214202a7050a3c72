#include "cli/trace_command.h"

#include <algorithm>

#include "base/units.h"
#include "cli/memory_watch.h"
#include "cli/print.h"
#include "cli/ready_job.h"
#include "cli/replay_command.h"
#include "cli/run_flags.h"
#include "cli/status_text.h"
#include "cli/text_table.h"
#include "data/json_text.h"
#include "host/log.h"
#include "letters/letter.h"
#include "trace/trace.h"

namespace millrace {
namespace {

constexpr std::int64_t kEventsShown = 20;
constexpr std::int64_t kMostEventsShown = 1000;

std::string event_text(const TracedEvent& event) {
  TextTable table({{"step"}, {"verdict"}, {"detail"}});
  for (const auto& [step, verdict, detail] : event.verdicts) table.add_row({step, verdict, detail});
  return message("{}:{}  {}\n\n{}\n", printable(event.source), event.position,
                 printable(event.raw.value_or("")), table.take_lines());
}

std::string event_json(const TracedEvent& event) {
  std::string json = R"({"source":)";
  write_json_string(event.source, json);
  json += message(R"(,"position":{},{},"steps":[)", event.position, raw_json(event.raw));
  for (const auto& [step, verdict, detail] : event.verdicts) {
    write_json_string(step, json += json.ends_with('[') ? R"({"step":)" : R"(,{"step":)");
    write_json_string(verdict, json += R"(,"verdict":)");
    write_json_string(detail, json += R"(,"detail":)");
    json += '}';
  }
  return json + "]}\n";
}

Exit trace(const JobDefinition& definition, const Arguments& arguments) {
  const bool as_json = arguments.choice("--format") == "json";
  const TraceQuery query{
      .where = arguments.text_if_any("--where"),
      .contains = arguments.text_if_any("--contains"),
      .limit = static_cast<std::size_t>(
          arguments.integer("--limit", 1, kMostEventsShown).value_or(kEventsShown))};
  if (query.where.empty() && query.contains.empty()) {
    throw PipelineError(
        R"(say which events to trace, as with --where "id = 42" or --contains TEXT.)");
  }
  ReadyJob job = job_without_input(definition, arguments);
  const MemoryWatch memory(job.options.memory);
  const Trace found =
      trace_events(std::move(job.graph), job.options, {job.archive, runs_of(arguments)}, query);
  for (const TracedEvent& event : found.events) print((as_json ? event_json : event_text)(event));

  std::string summary =
      message("{} of {} matched.", format_count(found.matches), count_of(found.records, "record"));
  if (found.matches > std::ssize(found.events)) {
    summary += message(" These are the first {}: see --limit.", found.events.size());
  }
  if (!query.where.empty() && found.unreadable > 0) {
    summary += message(" {} never became rows, so only --contains can find them.",
                       format_count(found.unreadable));
  }
  notice(summary);
  return Exit::done;
}

}  // namespace

Command trace_command(std::vector<Parameter> parameters, DefineJob define) {
  std::vector<Parameter> flags{
      {"--where", "SQL", "A condition on the fields of a source"},
      {"--contains", "TEXT", "Text in the record's bytes, which finds malformed ones too"},
      {"--limit", "N", message("The most events to show (default: {})", kEventsShown)},
      with_choices({"--format", "FORMAT", "table (default), or json for one event a line"},
                   {"table", "json"}),
      runs_flag()};
  flags.append_range(resource_flags());
  return job_command(
      {"trace", "Show each step's verdict on some raw events", std::move(parameters)}, flags,
      std::move(define), trace);
}

}  // namespace millrace
