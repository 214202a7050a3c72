#include "ui/page_data.h"

#include <nlohmann/json.hpp>

#include "graph/step_facts.h"
#include "model/windowing_rules.h"

namespace millrace::ui {
namespace {

using Json = nlohmann::json;

/// Records need not be UTF-8.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json millis(Timestamp time) {
  return is_moment(time) ? Json(time.time_since_epoch() / std::chrono::milliseconds(1)) : Json();
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json planned_step(const Graph& graph, const Step& step) {
  Json planned{{"name", step.name},
               {"type", step.type},
               {"role", is_source(step)        ? "source"
                        : is_letter_sink(step) ? "letters"
                        : is_sink(step)        ? "sink"
                                               : "transform"},
               {"inputs", Json::array()}};
  for (const Stream input : step.inputs) {
    const Step& from = graph.steps()[input.step];
    planned["inputs"].push_back({{"step", input.step},
                                 {"port", from.outputs[input.port].name},
                                 {"carriesLetters", from.error_port == input.port}});
  }
  if (groups_by_window(step)) {
    const Windowing& windowing = graph.shape(step.inputs.front()).windowing;
    planned["windowing"] = {{"words", describe(windowing)}, {"size", seconds(windowing.size)}};
  }
  return planned;
}

Json live_step(const Trend& trend, std::size_t id) {
  const Account& account = trend.now.status.ledger.lines[id].account;
  const Vitals::Step& vitals = trend.now.status.vitals.steps[id];
  return {{"in", account.in},
          {"accepted", account.verdicts.accepted},
          {"filtered", account.verdicts.filtered},
          {"duplicate", account.verdicts.duplicate},
          {"dead", account.dead_letters()},
          {"emitted", account.emitted},
          {"held", account.verdicts.held},
          {"counts", account.counts},
          {"inRate", trend.rate(id, std::mem_fn(&Account::in))},
          {"emittedRate", trend.rate(id, std::mem_fn(&Account::emitted))},
          {"deadRate", trend.rate(id, std::mem_fn(&Account::dead_letters))},
          {"load", trend.load(id)},
          {"watermark", millis(vitals.watermark)},
          {"nextDue", millis(vitals.next_due)},
          {"bytesLeft", or_null(vitals.bytes_left)},
          {"uncommitted", vitals.uncommitted_bytes},
          {"waitingFor", vitals.waiting_for}};
}

Json point_json(const Point& point) {
  return {{"number", point.number},
          {"at", millis(point.at)},
          {"read", point.read},
          {"dead", point.dead},
          {"bytesLeft", or_null(point.bytes_left)},
          {"lag", or_null(point.lag)},
          {"checkpoint", or_null(point.checkpoint)},
          {"uncommitted", point.uncommitted_bytes},
          {"memory", point.state_in_memory},
          {"disk", point.state_on_disk}};
}

Json letter_group_json(const LetterTally::Group& group) {
  Json samples = Json::array();
  for (const LetterTally::Sample& sample : group.samples) {
    samples.push_back({{"reason", sample.reason},
                       {"text", sample.text},
                       {"isCut", sample.is_cut},
                       {"source", sample.source},
                       {"position", or_null(sample.position)},
                       {"at", millis(sample.failed_at)}});
  }
  return {{"step", group.step},
          {"kind", group.kind},
          {"isRest", group.is_rest},
          {"count", group.count},
          {"samples", std::move(samples)}};
}

/// The last member of a window's state, as it was written, so that no number is rounded.
std::string values_in(std::string_view state) {
  constexpr std::string_view kName = R"("values":)";
  state.remove_suffix(1);
  return std::string(state.substr(state.find(kName) + kName.size()));
}

}  // namespace

std::string plan_json(const WatchedJob& job, std::string_view process) {
  Json steps = Json::array();
  for (const Step& step : job.graph.steps()) steps.push_back(planned_step(job.graph, step));
  return text_of({{"process", process},
                  {"name", job.name},
                  {"bounded", job.graph.bounded()},
                  {"threads", job.options.threads},
                  {"memory", job.options.memory},
                  {"steps", std::move(steps)}});
}

std::string view_json(const View& view) {
  const JobStatus& status = view.trend.now.status;
  Json all{{"process", view.process},
           {"at", millis(view.trend.now.at)},
           {"phase", phase_name(status.phase)},
           {"state", state_name(view.diagnosis.state)},
           {"bottleneck", or_null(view.diagnosis.bottleneck)},
           {"reason", view.diagnosis.reason},
           {"secondsLeft", or_null(view.diagnosis.seconds_left)},
           {"heldBack", status.vitals.held_back},
           {"read", status.ledger.read()},
           {"duplicates", status.ledger.duplicates()},
           {"deadLetters", status.ledger.dead_letters()},
           {"bytesLeft", or_null(status.bytes_left)},
           {"watermark", millis(status.watermark)},
           {"checkpointed", status.checkpointed},
           {"committed", status.committed}};
  for (const char* list : {"steps", "edgeRates", "points", "letters"}) all[list] = Json::array();
  for (std::size_t id = 0; id < status.vitals.steps.size(); ++id) {
    all["steps"].push_back(live_step(view.trend, id));
  }
  for (std::size_t edge = 0; edge < status.ledger.edges.size(); ++edge) {
    all["edgeRates"].push_back(
        view.trend.rate([&](const JobStatus& each) { return each.ledger.edges[edge].sent; }));
  }
  for (const Point& point : view.points) all["points"].push_back(point_json(point));
  for (const auto& group : view.letters) all["letters"].push_back(letter_group_json(group));
  return text_of(all);
}

std::string open_windows_json(LocalRunner& runner, std::string_view step) {
  constexpr std::size_t kMostEntries = 20;
  constexpr std::size_t kMostBytes = 500;
  struct Enough : std::exception {};
  Json windows = Json::array();
  try {
    runner.inspect(step, [&](const StateEntry& entry) {
      const Json state = Json::parse(entry.state_json);
      const std::string shown =
          state.contains("values") ? values_in(entry.state_json) : state.value("error", "");
      windows.push_back({{"key", entry.key_json.substr(0, kMostBytes)},
                         {"window", state.value("window", state.value("slice", ""))},
                         {"values", shown.substr(0, kMostBytes)},
                         {"panes", state.value("panes", 0)}});
      if (windows.size() == kMostEntries) throw Enough();
    });
  } catch (const Enough&) {  // NOLINT(bugprone-empty-catch): it only ends the visit.
  }
  return text_of(windows);
}

}  // namespace millrace::ui
