#include "operators/grouping/grouping.h"

#include <algorithm>
#include <stdexcept>

#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "model/windowing_rules.h"
#include "operators/grouping/contents.h"
#include "operators/grouping/row_router.h"
#include "operators/grouping/session_operator.h"
#include "operators/grouping/sliding_operator.h"

namespace millrace {
namespace {

using Layout = GroupingPlan::Layout;

constexpr std::size_t kMostPaneBytes = kGiB;

bool any_input(const Grouping& grouping, bool Shape::* property, bool value = true) {
  return std::ranges::any_of(grouping.inputs, [&](const Grouping::Input& input) {
    return input.shape.*property == value;
  });
}

void check_input(const Shape& input, const Windowing& windowing) {
  if (input.windowing != windowing) {
    throw PipelineError(
        message("the inputs have different windows: ({}) and ({}). Give this step a `windowing` of "
                "its own.",
                describe(windowing), describe(input.windowing)));
  }
  check_event_time(input, windowing);
  if (!input.is_revised()) return;
  throw PipelineError(message(
      "{} can emit a window's row more than once, so grouping its rows again would count events "
      "twice. Give it `accumulation: discarding`, or take away its early firings and its "
      "`allowed_lateness`, or group the original rows here instead.",
      input.revised_by.empty() ? "a step before this one" : message("`{}`", input.revised_by)));
}

/// Where no row can be late, waiting for late rows would only hold state and repeat panes.
Windowing effective_windowing(const Grouping& grouping) {
  Windowing windowing = grouping.inputs.front().shape.windowing;
  check_windowing(windowing);
  for (const Grouping::Input& input : grouping.inputs) check_input(input.shape, windowing);
  const bool is_global = windowing.kind == Windowing::Kind::global;
  if (is_global && !windowing.trigger && any_input(grouping, &Shape::bounded, false)) {
    throw PipelineError(
        "the input never ends, so its one global window would never be emitted. Give this step "
        "windows, as in `windowing: {type: fixed, size: 1m}`, or ask for running totals with "
        "`windowing: {type: global, trigger: {early: 10s}}`. To emit only when the job is drained, "
        "use `trigger: watermark`.");
  }
  if (is_global || !any_input(grouping, &Shape::can_be_late)) windowing.allowed_lateness = {};
  return windowing;
}

Layout layout_of(const Grouping& grouping, const Windowing& windowing) {
  if (windowing.kind == Windowing::Kind::sliding && windowing.size > windowing.period) {
    return Layout::sliding;
  }
  // As in Beam, sessions that a grouping has already merged stay as they are.
  const bool merges =
      windowing.kind == Windowing::Kind::sessions && any_input(grouping, &Shape::grouped, false);
  return merges ? Layout::sessions : Layout::single;
}

SchemaPtr result_schema(const Grouping& grouping) {
  arrow::FieldVector fields;
  for (const Aggregate& aggregate : grouping.aggregates) {
    const arrow::Schema& input = *grouping.inputs[aggregate.input].shape.schema;
    fields.push_back(arrow::field(aggregate.name, aggregate.result_type(input)));
  }
  return arrow::schema(std::move(fields));
}

PaneFunction key_then_aggregates() {
  return [](std::string_view key, const Contents& pane, std::string& rows) {
    rows.append(key);
    pane.write_aggregates(rows);
    return 1;
  };
}

/// A later grouping in the same windows passes on each early pane at once, rather than count the
/// panes as if they were events or wait a second time. Beam calls this the continuation trigger.
std::optional<Trigger> continuation(const GroupingPlan& plan) {
  if (!plan.windowing.trigger) return std::nullopt;
  if (!plan.trigger.fires_early()) return after_watermark();
  return after_watermark().with_early_firings(after_processing_time({}));
}

Shape output_shape(const GroupingPlan& plan) {
  arrow::FieldVector fields;
  for (const int column : plan.shown) fields.push_back(plan.written->field(column));
  Shape shape{.schema = plan.shown.empty() ? plan.written : arrow::schema(std::move(fields)),
              .windowing = plan.inputs.front().shape.windowing,
              .bounded = !any_input(plan, &Shape::bounded, false),
              .has_event_time = plan.windowing.kind != Windowing::Kind::global,
              .can_be_late = plan.windowing.allowed_lateness > Duration::zero(),
              .grouped = true,
              .retracts = plan.retracts};
  shape.windowing.trigger = continuation(plan);
  if (plan.trigger.fires_again()) {
    (plan.windowing.discards ? shape.split_by : shape.revised_by) = plan.step;
  }
  check_unique_names(*shape.schema, "Rename one of them.");
  return shape;
}

std::string state_layout(const GroupingPlan& plan) {
  std::vector<std::string> parts{message("key {}", describe(*plan.keys)), describe(plan.windowing)};
  for (const Aggregate& aggregate : plan.aggregates) {
    const arrow::Schema& input = *plan.inputs[aggregate.input].shape.schema;
    parts.push_back(
        message("{} of {}{}{}", aggregate.function,
                aggregate.as_record ? "" : input.field(aggregate.columns.front())->name() + ":",
                type_name(*aggregate.value_type(input)),
                aggregate.combiner ? message(" as {}", aggregate.combiner->describe()) : ""));
  }
  if (plan.layout == Layout::sessions) parts.emplace_back("merging");
  if (plan.retracts) parts.push_back(message("retracts {}", describe(*plan.written)));
  return join(parts, "; ");
}

}  // namespace

void Aggregate::read(const arrow::Schema& schema, const std::string& value,
                     const std::vector<int>& except) {
  as_record = value.empty();
  if (!as_record) return columns.push_back(field_index(schema, value));
  for (int column = 0; column < schema.num_fields(); ++column) {
    if (!std::ranges::contains(except, column)) columns.push_back(column);
  }
}

TypePtr Aggregate::value_type(const arrow::Schema& schema) const {
  if (!as_record) return schema.field(columns.front())->type();
  arrow::FieldVector fields;
  for (const int column : columns) fields.push_back(schema.field(column));
  return arrow::struct_(fields);
}

TypePtr Aggregate::result_type(const arrow::Schema& schema) const {
  if (flat) return flat->result_type();
  if (combiner) return combiner->result_type();
  return concatenates ? value_type(schema) : arrow::list(value_type(schema));
}

SchemaPtr Grouping::key_schema() const {
  const auto fields_of = [](const Input& input) {
    arrow::FieldVector fields;
    for (const int column : input.key) {
      fields.push_back(input.shape.schema->field(column)->WithNullable(true));
    }
    return fields;
  };
  const auto type_of = [](const auto& field) { return type_name(*field->type()); };
  arrow::FieldVector fields = fields_of(inputs.front());
  for (const Input& input : inputs) {
    if (!std::ranges::equal(fields, fields_of(input), {}, type_of, type_of)) {
      throw PipelineError(
          message("the keys ({}) and ({}) have different types. Cast one with MapToFields.",
                  describe(arrow::Schema(fields)), describe(arrow::Schema(fields_of(input)))));
    }
  }
  if (!nulls_match) fields.push_back(arrow::field("null_in_input", arrow::int64()));
  return arrow::schema(std::move(fields));
}

GroupingPlan::GroupingPlan(Grouping grouping)
    : Grouping(std::move(grouping)),
      windowing(effective_windowing(*this)),
      trigger(windowing),
      layout(layout_of(*this, windowing)),
      keys(key_schema()),
      results(result_schema(*this)) {
  if (layout == Layout::single && windowing.kind != Windowing::Kind::global) {
    window_bytes = kEncodedTimeBytes * (windowing.kind == Windowing::Kind::sessions ? 2 : 1);
  }
  // A trigger that counts rows, or turns them away, must see each of them in each window.
  const bool needs_each_row = trigger.counts_rows() || trigger.finishes_early();
  sliced = layout == Layout::sliding && !needs_each_row &&
           !(windowing.discards && trigger.fires_again());
  combines_early = (sliced || layout == Layout::single) && !needs_each_row &&
                   std::ranges::none_of(aggregates, &Aggregate::collects);
  retracts = trigger.fires_again() && !windowing.discards &&
             (rows_can_vanish || layout == Layout::sessions);
  if (!make_pane_function) {
    make_pane_function = key_then_aggregates;
    arrow::FieldVector fields = keys->fields();
    fields.append_range(results->fields());
    written = arrow::schema(std::move(fields));
  }
}

Transform plan_grouping(Grouping grouping) {
  const auto plan = std::make_shared<const GroupingPlan>(std::move(grouping));
  return {.outputs = {{"", output_shape(*plan)}},
          .parallel = [plan] { return make_row_router(plan); },
          .keyed = [plan](const Tables& tables) -> std::unique_ptr<Operator> {
            if (plan->layout == Layout::sessions) return make_session_operator(plan, tables);
            if (plan->layout == Layout::sliding) return make_sliding_operator(plan, tables);
            return std::make_unique<WindowOperator>(plan, tables);
          },
          .state_layout = state_layout(*plan),
          .demands = plan->demands};
}

void check_pane_size(std::size_t bytes) {
  if (bytes <= kMostPaneBytes) return;
  throw std::length_error(message("its rows take more than {}. Use shorter windows or a finer key",
                                  format_size(kMostPaneBytes)));
}

void check_event_time(const Shape& input, const Windowing& windowing) {
  if (windowing.kind == Windowing::Kind::global || input.has_event_time) return;
  throw PipelineError(
      "windows need an event time, and these rows have none. Give the source an `event_time`, or "
      "put AssignTimestamps before this step.",
      "windowing");
}

void check_unique_names(const arrow::Schema& schema, std::string_view mend) {
  for (const std::string& name : schema.field_names()) {
    if (schema.GetAllFieldIndices(name).size() > 1) {
      throw PipelineError(message("the output would have two fields named `{}`. {}", name, mend),
                          name);
    }
  }
}

}  // namespace millrace
