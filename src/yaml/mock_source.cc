#include "yaml/mock_source.h"

#include <arrow/record_batch.h>

#include "base/text.h"
#include "formats/json_rows.h"
#include "io/memory/memory_source.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/schema_option.h"

namespace millrace {
namespace {

ColumnsPtr rows_of(const Config& elements, const SchemaPtr& schema, bool infer_times = true) {
  if (!elements.is_list()) elements.fail("`elements` must be a list of rows.");
  return elements.blame([&] { return rows_from_json(elements.json(), schema, infer_times); });
}

SchemaPtr inferred_schema(const Config& script, bool infer_times) {
  std::vector<std::string> rows;
  for (const Config& step : script.items()) {
    for (const Config& element : step["elements"].items()) rows.push_back(element.json());
  }
  return script.blame(
      [&] { return rows_from_json(message("[{}]", join(rows)), nullptr, infer_times)->schema(); });
}

Script::Step parse_step(const Config& step, const Script& script) {
  step.allow_keys({"elements", "at", "watermark", "advance_clock"});
  const Config at = step["at"];
  if (step.entries().size() != (at && step["elements"] ? 2 : 1)) {
    step.fail("each step of a script has one of `elements`, `watermark` and `advance_clock`.");
  }
  if (const Config to = step["watermark"]) return Script::AdvanceWatermark{to.timestamp()};
  if (const Config by = step["advance_clock"]) return Script::AdvanceProcessingTime{by.duration()};

  Script::AddRows add{.rows = rows_of(step["elements"], script.schema)};
  if (script.has_event_times) {
    if (!at)
      step.fail("these rows have no event time. Add `at`, or give the mock an `event_time`.");
    add.event_times.assign(add.rows->num_rows(), at.timestamp());
  } else if (at) {
    at.fail("these rows take their time from the `event_time` field. Remove `at`.");
  }
  return add;
}

}  // namespace

Stream add_mock_source(Graph& graph, std::string name, const Config& mock, const Config& real,
                       const std::shared_ptr<Timestamp>& now) {
  mock.allow_keys({"name", "elements", "script", "schema", "event_time"});
  const auto setting = [&](std::string_view key) { return mock[key] ? mock[key] : real[key]; };
  const SchemaPtr schema = schema_in(setting("schema"));
  // As for Pub/Sub, it may give a delay and no field.
  const Config timing = setting("event_time");
  EventTime event_time =
      timing.is_map() && !timing["field"] ? EventTime{} : parse_event_time(timing);
  const Config steps = mock["script"];
  if (static_cast<bool>(steps) == static_cast<bool>(mock["elements"])) {
    mock.fail("a mock has either `elements` or a `script`.");
  }

  const bool infer_times = mock["event_time"] || real["infer_times"].flag_or(true);
  std::unique_ptr<Source> source;
  if (steps) {
    Script script{.schema = schema ? schema : inferred_schema(steps, infer_times),
                  .advance_clock = [now](Duration by) { *now += by; },
                  .has_event_times = event_time.field.empty()};
    for (const Config& step : steps.items()) script.steps.push_back(parse_step(step, script));
    source = steps.blame([&] { return make_scripted_source(std::move(script)); });
    // Longer than all of time, so that only the script moves the watermark.
    event_time.max_delay = std::chrono::years(10'000);
  } else {
    source = make_create_source(rows_of(mock["elements"], schema, infer_times));
  }
  return mock.blame([&] {
    return graph.read(std::move(name), std::string(kMockType), std::move(source), event_time);
  });
}

}  // namespace millrace
