#include "yaml/beam_options.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace millrace {
namespace {

struct IdleOptions {
  /// With a space on each side of each.
  std::string_view names;
  IdleOption option;
};

constexpr std::string_view kForDataflow = "it is for Dataflow";
constexpr std::string_view kForBeam = "it is for Beam's own workers";

constexpr auto kIdleOptions = std::to_array<IdleOptions>({
    {" streaming ", {"the sources decide whether a job streams", true}},
    {" templocation gcptemplocation ", {"rows are staged in the state folder"}},
    {" staginglocation ", {"there is no code to upload"}},
    {" numworkers maxnumworkers autoscalingalgorithm machinetype workermachinetype disksizegb "
     "numberofworkerharnessthreads directrunningmode ",
     {"--threads and --memory size a job"}},
    {" region zone workerregion workerzone network subnetwork serviceaccountemail serviceaccount "
     "labels dataflowserviceoptions ",
     {kForDataflow}},
    {" enablestreamingengine usepublicips nousepublicips ", {kForDataflow, true}},
    {" experiments experiment sdkcontainerimage sdklocation environmenttype environmentconfig "
     "picklelibrary yamlexperimentalfeatures updatecompatibilityversion ",
     {kForBeam}},
    {" savemainsession ", {kForBeam, true}},
    {" requirementsfile setupfile extrapackage extrapackages ",
     {"Python must have its packages already"}},
    {" jsonschemavalidation ", {"a pipeline is always checked"}},
});

}  // namespace

std::string plain_spelling(std::string_view option) {
  std::string plain = to_lower(option);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-'; });
  return plain;
}

std::optional<IdleOption> find_idle_option(std::string_view name) {
  const std::string spaced = message(" {} ", plain_spelling(name));
  for (const auto& [names, option] : kIdleOptions) {
    if (names.contains(spaced)) return option;
  }
  return std::nullopt;
}

std::string runner_for(const std::string& name) {
  std::string runner = to_lower(name);
  if (runner.ends_with("runner")) runner.erase(runner.rfind("runner"));
  if (runner == "direct" || runner == "prism" || runner == "fnapi") return "local";
  if (runner == "flink") return runner;
  if (runner != "dataflow" && runner != "spark" && runner != "portable") return name;
  throw PipelineError(
      message("Millrace lacks Beam's {}. Leave the runner out to run on this machine, or use "
              "--runner flink.",
              name));
}

PipelineOptions PipelineOptions::in(const Config& options) {
  PipelineOptions found;
  for (const auto& [name, value, place] : options.entries()) {
    const std::string plain = plain_spelling(name);
    if (plain == "jobname") {
      found.job_name = value;
    } else if (plain == "project") {
      found.project = value;
    } else if (plain == "runner") {
      if (value.blame([&] { return runner_for(value.text()); }) == "local") continue;
      value.fail("only the command line can choose another runner. Use --runner.");
    } else if (const auto idle = find_idle_option(name)) {
      place.note(message("`{}` has no effect here: {}.", name, idle->why));
    } else {
      place.fail(
          message("Millrace lacks the pipeline option `{}`. Remove it. Only `job_name` and "
                  "`project` have an effect, and flags do the rest.",
                  name));
    }
  }
  return found;
}

}  // namespace millrace
