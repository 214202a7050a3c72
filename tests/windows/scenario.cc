#include "tests/windows/scenario.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "engine/serial_runner.h"
#include "operators/grouping/group_by_key.h"
#include "operators/grouping/window_into.h"

namespace millrace {
namespace {

/// The script follows each action with a tick of the clock, which tells the recorder where it is.
constexpr Duration kTick{1};

SchemaPtr event_schema() { return arrow::schema({arrow::field("time", arrow::int64())}); }

class PaneLog final : public Operator {
 public:
  PaneLog(const int& action, std::vector<Scenario::Firing>& firings)
      : action_(action), firings_(firings) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    out.verdicts().accepted += batch.size();
    const arrow::ListArray lists(batch.columns->column_data(0));
    for (const RowId row : batch.rows()) {
      const arrow::Int64Array list(lists.value_slice(row)->data());
      std::vector values(list.raw_values(), list.raw_values() + list.length());
      std::ranges::sort(values);
      firings_.push_back(
          {action_, (*batch.windows)[row], batch.event_time(row), (*batch.panes)[row], values});
    }
  }

 private:
  const int& action_;
  std::vector<Scenario::Firing>& firings_;
};

/// The ledger counts the dead letters, which is all that a scenario asks about them.
class NullSink final : public Sink, Destination {
  std::string describe() const override { return "nowhere"; }
  void open(const SinkContext& /*context*/) override {}
  Destination& destination() override { return *this; }
  void write(const Batch& /*encoded*/) override {}
  std::optional<Prepared> prepare(Epoch /*epoch*/) override { return std::nullopt; }
  std::vector<CommitCount> commit(std::span<const Committable> /*epochs*/) override { return {}; }
};

}  // namespace

Scenario& Scenario::input(const std::vector<std::int64_t>& times) {
  const auto column =
      std::make_shared<arrow::Int64Array>(std::ssize(times), arrow::Buffer::FromVector(times));
  Script::AddRows add{arrow::RecordBatch::Make(event_schema(), std::ssize(times), {column})};
  for (const std::int64_t time : times) add.event_times.push_back(at_second(time));
  actions_.emplace_back(std::move(add));
  return *this;
}

Scenario& Scenario::watermark(std::int64_t time) {
  actions_.emplace_back(Script::AdvanceWatermark{at_second(time)});
  return *this;
}

Scenario& Scenario::wait(Duration duration) {
  actions_.emplace_back(Script::AdvanceProcessingTime{duration});
  return *this;
}

Scenario& Scenario::read_last_pane() {
  reads_last_pane_ = true;
  return *this;
}

Scenario::Outcome Scenario::play() const {
  Outcome outcome;
  int action = 0;
  Timestamp now = at_second(1'000'000);
  Script script{.schema = event_schema(), .advance_clock = [&](Duration by) {
                  now += by;
                  if (by == kTick) ++action;
                }};
  for (const Script::Step& step : actions_) {
    script.steps.push_back(step);
    script.steps.emplace_back(Script::AdvanceProcessingTime{kTick});
  }

  Graph graph;
  Stream rows = graph.read("Read", "TestStream", make_scripted_source(std::move(script)));
  const auto apply = [&](const std::string& name, Transform transform) {
    rows = {graph.apply(name, name, {rows}, std::move(transform))};
  };
  apply("WindowInto", plan_window_into(graph.shape(rows), windowing_));
  apply("Group", plan_group_by_key("Group", {{.shape = graph.shape(rows), .value = "time"}}));
  const StepId group = rows.step;
  apply("Record", {.outputs = {{"", graph.shape(rows)}},
                   .parallel = [&] { return std::make_unique<PaneLog>(action, outcome.firings); },
                   .reads_last_pane = reads_last_pane_});
  graph.write_dead_letters("Null", std::make_unique<NullSink>());

  const Account account = run_serially(graph, [&] { return now; }).ledger.lines[group].account;
  EXPECT_EQ(account.verdicts.held, 0);
  outcome.late = account.dead[std::to_underlying(Failure::late)];
  EXPECT_EQ(account.dead_letters(), outcome.late);
  return outcome;
}

std::vector<std::string> Scenario::Outcome::lines() const {
  constexpr auto kTimings = std::to_array({"early", "on_time", "late"});
  const auto second = [](Timestamp time) {
    return time.time_since_epoch() / std::chrono::seconds(1);
  };
  std::vector<std::string> lines;
  for (const auto& [action, window, event_time, pane, values] : firings) {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const std::int64_t value : values) texts.push_back(std::to_string(value));
    const std::string bounds = window == kGlobalWindow
                                   ? "global"
                                   : message("[{},{})", second(window.start), second(window.end));
    lines.push_back(message("{}: {} {} #{}{} {}", action, bounds,
                            pane.retracts ? "retracts" : kTimings[std::to_underlying(pane.timing)],
                            pane.index, pane.is_last ? " last" : "", "{" + join(texts) + "}"));
  }
  return lines;
}

}  // namespace millrace
