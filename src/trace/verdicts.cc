#include "trace/verdicts.h"

#include <algorithm>

#include "base/text.h"
#include "data/json_text.h"
#include "graph/step_facts.h"
#include "model/window_assigner.h"
#include "operators/grouping/pane_engine.h"

namespace millrace {
namespace {

using Sightings = std::vector<const Sighting*>;

/// "runs = 4 (was 9), phase = "death"; without id". Empty if the two are the same.
std::string changes(const FieldTexts& before, const FieldTexts& after) {
  std::vector<std::string> set;
  for (const auto& [name, value] : after) {
    const auto old = std::ranges::find(before, name, &FieldTexts::value_type::first);
    if (old == before.end()) {
      set.push_back(message("{} = {}", name, value));
    } else if (old->second != value) {
      set.push_back(message("{} = {} (was {})", name, value, old->second));
    }
  }
  std::vector<std::string> dropped;
  for (const auto& [name, value] : before) {
    if (!std::ranges::contains(after, name, &FieldTexts::value_type::first))
      dropped.push_back(name);
  }
  if (dropped.empty()) return join(set);
  return message("{}{}without {}", join(set), set.empty() ? "" : "; ", join(dropped));
}

/// Without how it writes there.
std::string target_of(const Sink& sink) {
  const std::string words = sink.describe();
  return words.substr(0, words.find(", WRITE_"));
}

std::string windows_text(const Windowing& windowing, Timestamp time) {
  if (windowing.kind == Windowing::Kind::global) return "in the global window";
  if (windowing.kind == Windowing::Kind::sessions) {
    return "in the session that holds " + format_timestamp(time);
  }
  std::vector<Window> windows;
  WindowAssigner(windowing).for_each(time, [&](Window window) { windows.push_back(window); });
  if (windows.empty()) return "";
  if (windows.size() == 1) return "in the window " + format_window(windows.front());
  return message("in {} windows, from {} to {}", windows.size(), format_window(windows.front()),
                 format_window(windows.back()));
}

TraceVerdict on_what_left(const Step& step, const Sightings& entered, const Sighting& left) {
  const std::string port = left.port ? step.outputs[*left.port].name : "";
  std::vector<std::string> details;
  const auto is_same = [&](const Sighting* each) { return each->fields == left.fields; };
  const char* verdict = "passed";
  if (!left.kind.empty()) {
    verdict = left.kind.c_str();
    details.push_back("a dead letter: " + left.reason);
  } else if (entered.empty()) {
    verdict = "read";
    details.push_back(changes({}, left.fields));
  } else if (std::ranges::none_of(entered, is_same)) {
    verdict = "changed";
    details.push_back(
        changes(entered.size() == 1 ? entered[0]->fields : FieldTexts{}, left.fields));
  }
  const auto has_its_time = [&](const Sighting* each) {
    return each->event_time == left.event_time;
  };
  if (left.kind.empty() && left.event_time != kBeginningOfTime &&
      std::ranges::none_of(entered, has_its_time)) {
    details.push_back("event time " + format_timestamp(left.event_time));
  }
  if (!port.empty()) details.push_back(message("to the output `{}`", port));
  return {step.name, verdict, join(details, "; ")};
}

/// For a row that entered the step and did not come out.
TraceVerdict on_what_stayed(const Graph& graph, const Step& step, const Account& account,
                            const Sighting& row) {
  if (const auto* write = std::get_if<Step::Write>(&step.work)) {
    return {step.name, "written", target_of(*write->sink)};
  }
  if (is_deduplicate(step)) return {step.name, "duplicate", "an earlier row had its key"};
  if (!is_keyed(step)) {
    if (account.verdicts.filtered > 0) return {step.name, "filtered"};
    return {step.name, "passed", "it made no row"};
  }
  if (!step.outputs.front().shape.grouped) {
    return {step.name, "held", "the step's state decides what comes of it"};
  }
  const std::string windows =
      windows_text(graph.shape({row.step, *row.port}).windowing, row.event_time);
  if (windows.empty()) return {step.name, "filtered", "it falls between two windows"};
  return {step.name, "grouped", windows};
}

/// The sinks that get the results of a step in which the event has been merged with others.
void add_sinks_fed(const Graph& graph, StepId merger, std::vector<TraceVerdict>& verdicts) {
  for (const StepId id : descendants(graph, merger)) {
    const Step& step = graph.steps()[id];
    const auto* write = std::get_if<Step::Write>(&step.work);
    if (write == nullptr || write->dead_letters) continue;
    verdicts.push_back({step.name, "fed",
                        message("with the results of `{}`: {}", graph.steps()[merger].name,
                                target_of(*write->sink))});
  }
}

}  // namespace

std::vector<TraceVerdict> verdicts_on(const EventTrail& trail, const Graph& graph,
                                      const Ledger& ledger) {
  std::vector<TraceVerdict> verdicts;
  for (const StepId id : descendants(graph, trail.source)) {
    const Step& step = graph.steps()[id];
    Sightings entered;
    Sightings left;
    for (const Sighting& each : trail.sightings) {
      if (each.step == id) left.push_back(&each);
      if (each.port && std::ranges::contains(step.inputs, Stream{each.step, *each.port})) {
        entered.push_back(&each);
      }
    }
    // The verdict of the step that made a dead letter says all that there is to say of it.
    if (is_letter_sink(step)) continue;

    for (const Sighting* each : left) verdicts.push_back(on_what_left(step, entered, *each));
    bool is_merged = false;
    for (std::size_t row = left.size(); row < entered.size(); ++row) {
      verdicts.push_back(on_what_stayed(graph, step, ledger.lines[id].account, *entered[row]));
      is_merged |= verdicts.back().verdict == "grouped" || verdicts.back().verdict == "held";
    }
    if (is_merged) add_sinks_fed(graph, id, verdicts);
  }
  return verdicts;
}

}  // namespace millrace
