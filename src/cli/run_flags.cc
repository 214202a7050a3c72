#include "cli/run_flags.h"

#include "base/units.h"
#include "cli/machine.h"
#include "data/keys.h"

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

std::string parse_master(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view port = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  const bool has_port =
      !port.empty() && port.find_first_not_of("0123456789") == std::string_view::npos;
  if (has_port && colon > 0 && text.find_first_of("/@ ") == std::string_view::npos)
    return std::string(text);
  throw PipelineError("give the HOST:PORT of the cluster's web UI, such as localhost:8081.");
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
      with_choices({"--runner", "NAME", "local (default), or flink"}, {"local", "flink"}),
      {"--parallelism", "N", "On Flink: how many slots to use (default: one a core)"},
      {"--flink-master", "HOST:PORT", "On Flink: a cluster to submit to (default: start one here)"},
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
      .may_stretch_interval = !arguments.has("--checkpoint-interval"),
      .idle_state = arguments.parsed("--idle-state", parse_duration).value_or(defaults.idle_state),
      .catch_up = arguments.has("--catch-up"),
      .fresh = arguments.has("--fresh"),
      .keep_going = arguments.has("--keep-going"),
  };
}

std::optional<flink::FlinkOptions> flink_options_of(const Arguments& arguments,
                                                    const std::string& job_name,
                                                    JobOptions& options) {
  if (!arguments.has("--runner") || arguments.choice("--runner") == "local") {
    for (const char* flag : {"--parallelism", "--flink-master"}) {
      if (arguments.has(flag)) throw PipelineError(message("{} needs --runner flink.", flag));
    }
    return std::nullopt;
  }
  if (arguments.has("--ui")) {
    throw PipelineError(
        "--ui shows only a job on this machine. Leave it out: Flink's own UI, whose address is "
        "printed, has the ledger among its metrics, and `millrace status` works as ever.");
  }
  flink::FlinkOptions flink{
      .name = job_name,
      .parallelism = static_cast<int>(
          arguments.integer("--parallelism", 1, kKeyGroups).value_or(options.threads)),
      .master = arguments.parsed("--flink-master", parse_master).value_or("")};
  if (!flink.master.empty() && !arguments.has("--parallelism")) {
    throw PipelineError("--flink-master needs --parallelism, the number of slots to use.");
  }
  if (!arguments.has("--memory")) {
    options.memory = flink.master.empty() ? options.memory / flink.parallelism : 2 * kGiB;
  }
  // A checkpoint on Flink holds all of the state, not only what has changed.
  if (!arguments.has("--checkpoint-interval"))
    options.checkpoint_interval = std::chrono::seconds(10);
  return flink;
}

}  // namespace millrace
