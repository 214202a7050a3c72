#include "flink/worker.h"

#include <cctype>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <arrow/buffer.h>
#include <arrow/util/io_util.h>

#include "base/hash.h"
#include "base/text.h"
#include "flink/subtask.h"
#include "graph/step_facts.h"

namespace millrace::flink {
namespace {

/// The first is set by the script, and the others by flink/millrace/StageOperator.java.
constexpr auto kSubmissionVariable = "MILLRACE_FLINK_SUBMISSION";
constexpr auto kSubtaskVariable = "MILLRACE_FLINK_SUBTASK";
constexpr auto kScratchVariable = "MILLRACE_FLINK_SCRATCH";

std::string variable(const char* name) { return arrow::internal::GetEnvVar(name).ValueOr(""); }

/// In plain ASCII, which passes through a JVM whatever its locale.
std::string bash_word(std::string_view text) {
  std::string word = "$'";
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain = std::isalnum(code) != 0 || std::string_view("/.-_= ").contains(byte);
    word += is_plain ? std::string{byte} : "\\x" + to_hex(code).substr(14);
  }
  return word + "'";
}

Assignment assignment_of(const Graph& graph, const JobOptions& options, int parallelism) {
  std::string run_id;
  int number = 0;
  std::istringstream(variable(kSubmissionVariable)) >> run_id >> number;
  const Submission submission(JobFolder(options.state_folder), run_id, number);
  Assignment assignment{graph, options, submission, submission.ticket(),
                        topology_of(graph, parallelism)};
  assignment.scratch = variable(kScratchVariable);
  if (assignment.ticket.graph_hash != hash_of(graph, options)) {
    throw JobError(
        "a worker built another pipeline than was submitted: its file, or one that it reads a "
        "schema or a table from, has changed. Run the command again.");
  }
  int subtasks = 0;
  std::istringstream(variable(kSubtaskVariable)) >> assignment.place.vertex >>
      assignment.place.index >> subtasks;
  if (subtasks != assignment.vertex().parallelism) {
    throw JobError(
        message("Flink runs {} as {} subtasks, not {}. Let --parallelism alone decide that.",
                assignment.vertex().name, subtasks, assignment.vertex().parallelism));
  }
  return assignment;
}

void serve(Subtask& subtask) {
  using enum Request::Kind;
  std::vector<std::string> snapshots;
  for (;; reply(Reply::done)) {
    const auto [kind, number, buffer] = next_request();
    const std::string_view bytes(*buffer);
    switch (kind) {
      case restore: snapshots.emplace_back(after_format(bytes)); break;
      case restore_group: subtask.restore_group(bytes); break;
      case start: subtask.start(std::exchange(snapshots, {})); break;
      case parcel: subtask.receive(Parcel::decode(buffer)); break;
      case tick: subtask.tick(); break;
      case notes: subtask.hear(bytes); break;
      case flush: subtask.flush(); break;
      case snapshot: reply(Reply::state, 0, kFormat + subtask.snapshot(number)); break;
      case complete: subtask.complete(number); break;
      case end: return;
    }
  }
}

}  // namespace

std::string worker_script(const Submission& submission, const std::string& program,
                          const std::string& libraries) {
  const std::string folder = std::filesystem::current_path();
  // Worded as a worker's own error, which Flink does not retry.
  const std::string out_of_reach = message(
      "error: a TaskManager cannot enter {} or cannot run {}. Each needs both at those paths, and "
      "open to the user that it runs as.",
      folder, program);
  std::string script =
      message("if ! cd {} || ! test -x {}; then echo {} >&2; exit 1; fi; {}={} ", bash_word(folder),
              bash_word(program), bash_word(out_of_reach), kSubmissionVariable,
              bash_word(message("{} {}", submission.run_id(), submission.number())));
  if (!libraries.empty()) script += message("LD_LIBRARY_PATH={} ", bash_word(libraries));
  std::ifstream command("/proc/self/cmdline");
  std::string word;
  // A program's job is named after what it was called.
  std::getline(command, word, '\0');
  script += message("exec -a {} {}", bash_word(word), bash_word(program));
  while (std::getline(command, word, '\0')) script += " " + bash_word(word);
  return message("{} {}", script, kRedirections);
}

bool is_worker() { return !variable(kSubmissionVariable).empty(); }

void run_worker(const Graph& graph, const JobOptions& options, int parallelism) {
  open_channel(variable(kScratchVariable));
  const Assignment assignment = assignment_of(graph, options, parallelism);
  const auto make = assignment.place.vertex == 0 ? make_source_subtask
                    : assignment.vertex().keyed  ? make_keyed_subtask
                                                 : make_sink_subtask;
  serve(*make(assignment));
}

std::uint64_t hash_of(const Graph& graph, const JobOptions& options) {
  std::string text = options.identity;
  for (const Step& step : graph.steps()) {
    ByteWriter(text).text(step.name);
    for (const Transform::Port& port : step.outputs) text += describe(*port.shape.schema);
    if (is_keyed(step)) text += std::get<Transform>(step.work).state_layout;
  }
  return hash_bytes(text);
}

std::uint64_t hash_of(const Inputs& inputs) {
  std::string names;
  for (const auto& [step, files] : inputs) {
    for (const Input& input : files) ByteWriter(names).text(input.name);
  }
  return hash_bytes(names);
}

Inputs Assignment::inputs() const {
  Inputs found = list_inputs(graph);
  if (hash_of(found) == ticket.inputs_hash) return found;
  throw JobError(
      "a worker found other input files than there were when the job was submitted. Run the "
      "command again once they have stopped changing.");
}

}  // namespace millrace::flink
