// Plays Beam's own trigger transcripts. docs/beam.md lists what in them does not apply.

#include <fstream>
#include <list>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include <gtest/gtest.h>
#include <yaml-cpp/yaml.h>

#include "tests/windows/scenario.h"

namespace millrace {
namespace {

using std::chrono::seconds;
using Values = std::vector<std::int64_t>;

std::vector<YAML::Node> load_transcripts() {
  std::ostringstream text;
  text << std::ifstream(BEAM_TRANSCRIPTS).rdbuf();
  // PyYAML takes `values:[1]` for a key and a list, which yaml-cpp does only with a space.
  return YAML::LoadAll(std::regex_replace(text.str(), std::regex(R"(:\[)"), ": ["));
}

/// The number in the first match of `pattern`, if there is one.
std::optional<int> number_in(const std::string& text, const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex(pattern))) return std::nullopt;
  return std::stoi(match[1]);
}

Windowing windows_of(const std::string& python) {
  if (const auto size = number_in(python, R"(FixedWindows\w*\((\d+)\))")) {
    return fixed_windows(seconds(*size));
  }
  if (const auto gap = number_in(python, R"(^Sessions\((\d+)\))"))
    return session_windows(seconds(*gap));
  if (python == "GlobalWindows") return global_window();
  throw std::invalid_argument(python);
}

Trigger trigger_of(const std::string& python) {
  if (const auto count = number_in(python, R"(^AfterCount\((\d+)\))")) return after_count(*count);
  if (python != "Default" && !python.starts_with("AfterWatermark"))
    throw std::invalid_argument(python);
  Trigger trigger = after_watermark();
  if (const auto count = number_in(python, R"(early=AfterCount\((\d+)\))")) {
    trigger = trigger.with_early_firings(after_count(*count));
  }
  if (const auto count = number_in(python, R"(late=AfterCount\((\d+)\))")) {
    trigger = trigger.with_late_firings(after_count(*count));
  }
  return trigger;
}

Windowing windowing_of(const YAML::Node& spec) {
  Windowing windowing = windows_of(spec["window_fn"].as<std::string>("GlobalWindows"));
  windowing.trigger = trigger_of(spec["trigger_fn"].as<std::string>("Default"));
  windowing.allowed_lateness = seconds(spec["allowed_lateness"].as<int>(0));
  windowing.discards = spec["accumulation_mode"].as<std::string>("") == "discarding";
  return windowing;
}

/// A firing in the transcripts' words, where a window ends at its last whole second.
YAML::Node in_beams_words(const Scenario::Firing& firing, int nonspeculative_index) {
  const auto second = [](Timestamp time) { return time.time_since_epoch() / seconds(1); };
  YAML::Node pane;
  pane["window"] = Values{second(firing.window.start), second(firing.window.end) - 1};
  pane["values"] = firing.values;
  pane["timestamp"] = second(firing.event_time);
  pane["index"] = firing.pane.index;
  pane["nonspeculative_index"] = nonspeculative_index;
  pane["early"] = firing.pane.timing == Timing::early;
  pane["late"] = firing.pane.timing == Timing::late;
  pane["final"] = firing.pane.is_last;
  return pane;
}

bool matches(const YAML::Node& expected, const YAML::Node& pane, bool with_timestamp) {
  for (const auto& attribute : expected) {
    const auto name = attribute.first.as<std::string>();
    if (name == "timestamp" && !with_timestamp) continue;
    if (attribute.second.IsSequence() ? attribute.second.as<Values>() != pane[name].as<Values>()
                                      : attribute.second.Scalar() != pane[name].Scalar()) {
      return false;
    }
  }
  return true;
}

/// What is wrong, in the words that Beam's deliberately bad transcripts expect. Empty if nothing.
std::string play(const YAML::Node& spec) {
  Scenario scenario(windowing_of(spec));
  std::vector<YAML::Node> expected;
  for (const YAML::Node& line : spec["transcript"]) {
    if (line["input"]) scenario.input(line["input"].as<Values>());
    if (line["watermark"]) scenario.watermark(line["watermark"].as<std::int64_t>());
    if (line["input"] || line["watermark"]) expected.emplace_back(YAML::NodeType::Sequence);
    if (line["expect"]) expected.back() = line["expect"];
  }

  std::map<int, std::list<YAML::Node>> panes;
  std::map<Window, int> nonspeculative;
  for (const Scenario::Firing& firing : scenario.play().firings) {
    if (firing.pane.retracts) continue;
    const int index = firing.pane.timing == Timing::early ? -1 : nonspeculative[firing.window]++;
    panes[firing.action].push_back(in_beams_words(firing, index));
  }

  const bool at_window_end =
      spec["timestamp_combiner"].as<std::string>("OUTPUT_AT_EOW") == "OUTPUT_AT_EOW";
  for (int action = 0; action < std::ssize(expected); ++action) {
    for (const YAML::Node& wanted : expected[action]) {
      const auto fits = [&](const YAML::Node& pane) {
        return matches(wanted, pane, at_window_end);
      };
      if (std::erase_if(panes[action], fits) != 1) return "Unmatched output " + YAML::Dump(wanted);
    }
    if (!panes[action].empty()) return "Unexpected output " + YAML::Dump(panes[action].front());
  }
  return "";
}

TEST(BeamTranscripts, EachGivesBeamsPanes) {
  const std::vector<YAML::Node> transcripts = load_transcripts();
  ASSERT_EQ(transcripts.size(), 18) << BEAM_TRANSCRIPTS;
  for (const YAML::Node& spec : transcripts) {
    const std::string problem = play(spec);
    EXPECT_TRUE(spec["error"] ? problem.starts_with(spec["error"].Scalar()) : problem.empty())
        << spec["name"] << ": " << problem;
  }
}

}  // namespace
}  // namespace millrace
