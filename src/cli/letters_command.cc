#include "cli/letters_command.h"

#include <algorithm>
#include <fstream>
#include <future>

#include <boost/scope/defer.hpp>

#include "base/units.h"
#include "cli/job_socket.h"
#include "cli/letters_text.h"
#include "cli/memory_watch.h"
#include "cli/print.h"
#include "cli/ready_job.h"
#include "cli/retry_desk.h"
#include "cli/run_flags.h"
#include "cli/status_text.h"
#include "engine/local_runner.h"
#include "flink/whereabouts.h"
#include "formats/transcoder.h"
#include "host/log.h"
#include "letters/edits.h"

namespace millrace {
namespace {

constexpr std::int64_t kLargestEdits = 256 * kMiB;

LetterFilter filter_of(const Arguments& arguments) {
  return {.step = arguments.text_if_any("--step"),
          .kind = arguments.has("--kind") ? arguments.choice("--kind") : "",
          .reason = arguments.text_if_any("--reason"),
          .contains = arguments.text_if_any("--contains")};
}

/// A step that the pipeline has lost may still have letters, so a wrong name is no refusal.
void point_out_other_letters(const Graph& graph, const LetterFilter& filter) {
  std::vector<std::string> names;
  for (const Step& step : graph.steps()) {
    names.push_back(step.name);
    const bool is_handled =
        step.error_port &&
        !std::ranges::contains(graph.steps().back().inputs, std::ssize(names) - 1, &Stream::step);
    if (!is_handled || !(filter.step.empty() || filter.step == step.name)) continue;
    notice(message("`{}` sends its failures to an output of its own, so they are not among these.",
                   step.name));
  }
  if (filter.step.empty() || graph.has_step(filter.step)) return;
  notice(
      message("The pipeline has no step `{}`. {}", filter.step, did_you_mean(filter.step, names)));
}

Exit list_letters(const ReadyJob& job, const LetterFilter& filter, const Arguments& arguments) {
  const bool as_json = arguments.choice("--format") == "json";
  Digest digest;
  read_letters(require_letter_store(job.graph), filter, [&](const std::vector<Letter>& letters) {
    std::string lines;
    for (const Letter& letter : letters) {
      if (as_json) {
        lines += letter_json(letter);
      } else {
        digest.add(letter);
      }
    }
    print(lines);
  });
  if (!as_json)
    print(message("{}.\n{}", count_of(digest.count(), "dead letter"), digest_text(digest)));
  return Exit::done;
}

std::string read_edits(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string lines;
  for (std::string piece(kMiB, '\0'); file && std::ssize(lines) <= kLargestEdits;) {
    lines.append(piece, 0, file.read(piece.data(), kMiB).gcount());
  }
  if (std::ssize(lines) > kLargestEdits) {
    throw PipelineError(message("`{}` is larger than {}. Split it, and retry each part.", path,
                                format_size(kLargestEdits)));
  }
  if (!file.eof()) throw PipelineError(message("cannot read `{}`.", path));
  lines = to_utf8(lines);
  std::ignore = parse_edits(lines);
  return lines;
}

/// Takes up the job for as long as the retry lasts.
std::string retry_in_stopped_job(ReadyJob& job, const std::string& request) {
  std::ignore = last_checkpoint(job.options.state_folder);
  job.options.retry_only = true;
  const MemoryWatch memory(job.options.memory);
  LocalRunner runner(job.graph, job.options);
  if (flink::is_on_flink(job.options.state_folder)) flink::refuse_retry();
  flink::take_from_flink(job.options);
  std::future<std::string> answer = std::async(std::launch::async, [&] {
    const boost::scope::defer_guard stop([&] { runner.stop(); });
    return RetryDesk(runner, job).answer(request);
  });
  runner.run();
  return answer.get();
}

Exit retry(ReadyJob& job, const RetryRequest& asked) {
  std::ignore = require_letter_store(job.graph);
  const std::string request = encode_retry(asked, job);
  std::string bytes;
  const bool is_running =
      ask_job(job.options.state_folder, {.kind = JobRequest::Kind::retry, .retry = request},
              [&](std::string_view piece) { bytes += piece; });
  const RetryAnswer answer =
      decode_retry_answer(is_running ? bytes : retry_in_stopped_job(job, request));
  print(answer.text);
  return answer.complete ? Exit::done : Exit::failed;
}

Exit dead_letters(const JobDefinition& definition, const Arguments& arguments) {
  const bool lists = arguments.choice("ACTION") == "list";
  using Flags = std::vector<std::string>;
  for (const std::string& flag : lists ? Flags{"--from", "--earlier-runs"} : Flags{"--format"}) {
    if (!arguments.has(flag)) continue;
    throw PipelineError(
        message("{} is a flag of `dead-letters {}`.", flag, lists ? "retry" : "list"));
  }
  // The edits may be on standard input, so they are read first.
  const RetryRequest asked{filter_of(arguments), arguments.parsed("--from", read_edits),
                           arguments.has("--earlier-runs")};
  ReadyJob job = job_without_input(definition, arguments);
  point_out_other_letters(job.graph, asked.filter);
  return lists ? list_letters(job, asked.filter, arguments) : retry(job, asked);
}

}  // namespace

Command dead_letters_command(const std::vector<Parameter>& parameters, DefineJob define) {
  Command command{"dead-letters",
                  "List a job's dead letters, or retry them",
                  {with_choices({"ACTION", "", "list or retry", Parameter::Count::required},
                                {"list", "retry"})}};
  command.parameters.append_range(parameters);
  std::vector<Parameter> flags{
      {"--step", "NAME", "Only the letters of this step"},
      with_choices({"--kind", "KIND", "Only malformed, invalid, error, late or rejected ones"},
                   {kFailureNames.begin(), kFailureNames.end()}),
      {"--reason", "TEXT", "Only those whose reason holds this"},
      {"--contains", "TEXT", "Only those whose record holds this"},
      with_choices({"--format", "FORMAT", "list: table (default), or json for one letter a line"},
                   {"table", "json"}),
      {"--from", "FILE", "retry: only the letters in this file from `list`, as edited there"},
      {"--earlier-runs", "", "retry: also the letters from before this run"}};
  flags.append_range(resource_flags());
  return job_command(std::move(command), flags, std::move(define), dead_letters);
}

}  // namespace millrace
