#include "cli/beam_flags.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include "base/text.h"
#include "host/log.h"
#include "yaml/beam_options.h"

namespace millrace {
namespace {

using Words = std::vector<std::string>;
using FlagPair = std::pair<std::string_view, std::string_view>;

constexpr auto kBeamCommands = std::to_array<std::string_view>({"run", "check", "test"});

constexpr auto kRenamedFlags = std::to_array<FlagPair>({
    {"jinjavariables", "--jinja-variables"},
    {"testsuite", "--test-suite"},
    {"jobname", "--job-name"},
    {"flinkmaster", "--flink-master"},
    {"directnumworkers", "--threads"},
});

constexpr std::string_view kWriteTests = "Write the tests under `tests:` in the pipeline's file.";

constexpr auto kLackedFlags = std::to_array<FlagPair>({
    {"createtest", kWriteTests},
    {"fixtests", kWriteTests},
    {"update", "Stop the job, and run the edited pipeline: it resumes from the same state."},
});

/// Goes through `--name=value`, `--name value` and other words.
class FlagReader {
 public:
  explicit FlagReader(std::span<const std::string> words) : rest_(words) {}

  bool next() {
    if (rest_.empty()) return false;
    word_ = take();
    return true;
  }
  const std::string& word() const { return word_; }
  /// Empty if the word is no flag.
  std::string flag() const {
    return word_.starts_with("--") ? word_.substr(0, word_.find('=')) : "";
  }

  std::string value() {
    if (word_.contains('=')) return word_.substr(word_.find('=') + 1);
    if (rest_.empty()) throw PipelineError(message("{} needs a value.", word_));
    return take();
  }

 private:
  std::string take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  std::span<const std::string> rest_;
  std::string word_;
};

/// The flags that `--jinja_variable_flags` turns into variables.
Words variable_flags(const Words& words) {
  Words flags;
  for (FlagReader in(words); in.next();) {
    if (plain_spelling(in.flag()) != "jinjavariableflags") continue;
    const std::string names = in.value();
    for (const auto name : std::views::split(names, ',')) {
      flags.push_back(message("--{}", std::string_view(name)));
    }
  }
  return flags;
}

std::string_view paired_with(std::span<const FlagPair> pairs, std::string_view name) {
  const auto found = std::ranges::find(pairs, name, &FlagPair::first);
  return found == pairs.end() ? "" : found->second;
}

}  // namespace

Words translate_beam_flags(const Words& words) {
  const bool has_command = words.empty() || !words.front().starts_with('-');
  if (words.empty() || (has_command && !std::ranges::contains(kBeamCommands, words.front())))
    return words;
  const Words variables = variable_flags(words);
  Words ours;
  bool names_file = false;
  bool tests = false;
  for (FlagReader in(words); in.next();) {
    const std::string flag = in.flag();
    const std::string name = plain_spelling(flag);
    if (std::ranges::contains(variables, flag)) {
      ours.push_back(message("--var={}={}", flag.substr(2), in.value()));
    } else if (name == "yamlpipelinefile" || name == "pipelinespecfile") {
      ours.push_back(in.value());
      names_file = true;
    } else if (name == "yamlpipeline" || name == "pipelinespec") {
      // With no file to be named after, the job is called `pipeline`.
      ours.append_range(Words{"pipeline", "--yaml-pipeline", in.value()});
      names_file = true;
    } else if (name == "jinjavariableflags") {
      in.value();
    } else if ((name == "tests" || name == "test") && !has_command) {
      tests = true;
    } else if (name == "runner") {
      const std::string runner = runner_for(in.value());
      // It is the default, and commands that run nothing take no runner.
      if (runner != "local") ours.push_back("--runner=" + runner);
    } else if (const auto renamed = paired_with(kRenamedFlags, name); !renamed.empty()) {
      ours.append_range(Words{std::string(renamed), in.value()});
    } else if (const auto instead = paired_with(kLackedFlags, name); !instead.empty()) {
      throw PipelineError(message("Millrace lacks Beam's {}. {}", flag, instead));
    } else if (const auto idle = find_idle_option(name)) {
      if (!idle->is_switch) in.value();
      notice(message("note: {} has no effect here: {}.", flag, idle->why));
    } else {
      ours.push_back(in.word());
    }
  }
  if (names_file && !has_command) ours.emplace(ours.begin(), tests ? "test" : "run");
  return ours;
}

}  // namespace millrace
