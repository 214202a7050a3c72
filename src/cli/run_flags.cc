#include "cli/run_flags.h"

#include "base/units.h"
#include "cli/machine.h"

namespace millrace {
namespace {

constexpr std::int64_t kMostThreads = 256;
constexpr std::int64_t kLeastMemory = 16 * kMiB;

std::int64_t parse_memory(std::string_view text) {
  const std::int64_t bytes = parse_size(text);
  if (bytes >= kLeastMemory) return bytes;
  throw PipelineError(message("`{}` is {}, and a job needs at least {}.", text, format_size(bytes),
                              format_size(kLeastMemory)));
}

Duration parse_interval(std::string_view text) {
  const Duration interval = parse_duration(text);
  if (interval >= std::chrono::milliseconds(1)) return interval;
  throw PipelineError(message("`{}` is too short. The least is 1ms.", text));
}

}  // namespace

Parameter state_flag() {
  return {"--state", "DIR", "The job's state folder (default: .millrace/<job name>)"};
}

std::vector<Parameter> resource_flags() {
  return {
      state_flag(),
      {"--threads", "N", "Worker threads (default: one a core)"},
      {"--memory", "SIZE", "The budget for everything, such as 512MiB (default: half of memory)"},
  };
}

std::vector<Parameter> run_flags() {
  const JobOptions defaults;
  std::vector<Parameter> flags = resource_flags();
  flags.append_range(std::vector<Parameter>{
      {"--checkpoint-interval", "TIME",
       message("How often to checkpoint and commit (default: {})",
               format_duration(defaults.checkpoint_interval))},
      {"--idle-state", "TIME",
       message("Move state to disk once it is unused for this long (default: {})",
               format_duration(defaults.idle_state))},
      {"--catch-up", "", "Stop a streaming job once it has read its backlog"},
      {"--fresh", "", "Forget the state, and start a new run"},
      {"--keep-going", "", "Carry on even if nearly every record fails"},
      {"--report", "FILE", "Write the ledger there as JSON"},
      {"--ui", "[ADDRESS]", "Serve a live page, /metrics and /healthz (default: 127.0.0.1:4747)"},
  });
  return flags;
}

std::string state_folder_of(const Arguments& arguments, const std::string& job_name) {
  if (!arguments.has("--state")) return message("{}/{}", kDefaultStateRoot, job_name);
  std::string folder = arguments.text("--state");
  if (folder.empty()) throw PipelineError("--state: the name of the folder is empty.");
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  return folder;
}

JobOptions job_options_of(const Arguments& arguments, const std::string& job_name) {
  const JobOptions defaults;
  return {
      .state_folder = state_folder_of(arguments, job_name),
      .threads = static_cast<int>(arguments.integer("--threads", 1, kMostThreads)
                                      .value_or(std::min(usable_cores(), kMostThreads))),
      .memory = arguments.parsed("--memory", parse_memory).value_or(usable_memory() / 2),
      .checkpoint_interval = arguments.parsed("--checkpoint-interval", parse_interval)
                                 .value_or(defaults.checkpoint_interval),
      .idle_state = arguments.parsed("--idle-state", parse_duration).value_or(defaults.idle_state),
      .catch_up = arguments.has("--catch-up"),
      .fresh = arguments.has("--fresh"),
      .keep_going = arguments.has("--keep-going"),
  };
}

}  // namespace millrace
