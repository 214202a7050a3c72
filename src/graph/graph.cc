#include "graph/graph.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "graph/event_time_reader.h"
#include "graph/recording.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

bool can_fail_rows(const Step& step) {
  const auto* write = std::get_if<Step::Write>(&step.work);
  return write == nullptr || write->sink->can_reject();
}

}  // namespace

Stream Graph::read(std::string name, std::string type, std::unique_ptr<Source> source,
                   EventTime event_time) {
  const bool has_field = !event_time.field.empty();
  if (has_field) std::ignore = EventTimeReader(*source->schema(), event_time);
  const bool timed = has_field || source->has_event_times();
  const Shape shape{.schema = source->schema(),
                    .bounded = source->bounded(),
                    // A stream's records are dated by their arrival unless they say otherwise.
                    .has_event_time = timed || !source->bounded(),
                    .can_be_late = source->has_event_times() ||
                                   (has_field && (event_time.max_delay || !source->bounded()))};
  return {add({.name = std::move(name),
               .type = std::move(type),
               .outputs = {{"", shape}},
               .work = Step::Read{std::move(source), std::move(event_time)}})};
}

StepId Graph::apply(std::string name, std::string type, std::vector<Stream> inputs,
                    Transform transform) {
  const bool reads_last_pane = transform.reads_last_pane;
  const bool is_keyed = static_cast<bool>(transform.keyed);
  if (is_keyed && !transform.demands) {
    for (Transform::Port& port : transform.outputs) port.shape.settle();
  }
  const StepId id = add({.name = std::move(name),
                         .type = std::move(type),
                         .inputs = std::move(inputs),
                         .outputs = transform.outputs,
                         .work = std::move(transform)});
  for (const StepId ancestor : ancestors(id)) {
    const auto* earlier = std::get_if<Transform>(&steps_[ancestor].work);
    if (reads_last_pane && earlier != nullptr && earlier->demands) {
      earlier->demands->last_pane = true;
    }
    if (is_keyed && std::holds_alternative<Step::Write>(steps_[ancestor].work)) {
      throw PipelineError(message(
          "`{}` holds state, so it cannot follow the errors of the sink `{}`, which may come after "
          "every window has closed. Write them to a table and query that.",
          steps_[id].name, steps_[ancestor].name));
    }
  }
  return id;
}

StepId Graph::write(std::string name, std::string type, std::vector<Stream> inputs,
                    std::unique_ptr<Sink> sink) {
  for (const Stream input : inputs) {
    const arrow::Schema& first = *shape(inputs.front()).schema;
    if (describe(*shape(input).schema) != describe(first)) {
      throw PipelineError(
          message("the inputs of `{}` have different fields: ({}) and ({}). Give "
                  "them the same ones with MapToFields.",
                  name, describe(first), describe(*shape(input).schema)));
    }
  }
  const StepId id = add({.name = std::move(name),
                         .type = std::move(type),
                         .inputs = std::move(inputs),
                         .work = Step::Write{std::move(sink)}});
  follow_revisions(id);
  return id;
}

Stream Graph::handle_errors(StepId step, std::string port_name) {
  const Step& failing = steps_[step];
  if (!can_fail_rows(failing)) {
    throw PipelineError(
        message("`{}` takes every row, so it has no `error_handling` output.", failing.name),
        "error_handling");
  }
  const Stream element = failing.inputs.empty() ? Stream{step} : failing.inputs.front();
  return add_error_port(step, std::move(port_name), dead_letter_schema(shape(element).schema));
}

StepId Graph::write_dead_letters(std::string type, std::unique_ptr<Sink> sink) {
  std::vector<Stream> letters;
  for (StepId id = 0; id < std::ssize(steps_); ++id) {
    const Step& step = steps_[id];
    if (!can_fail_rows(step)) continue;
    // An error output that nothing reads would drop its letters unseen.
    const bool handled =
        step.error_port && std::ranges::any_of(steps_, [&](const Step& reader) {
          return std::ranges::contains(reader.inputs, Stream{id, *step.error_port});
        });
    if (!handled) letters.push_back(add_error_port(id, "dead_letters", dead_letter_schema()));
  }
  return add({.name = "dead_letters",
              .type = std::move(type),
              .inputs = std::move(letters),
              .work = Step::Write{.sink = std::move(sink), .dead_letters = true}});
}

void Graph::archive(StepId source, std::unique_ptr<Recorder> recorder) {
  Step& step = steps_[source];
  auto& read = std::get<Step::Read>(step.work);
  read.recorder = recorder.get();
  read.raw_port = static_cast<int>(step.outputs.size());
  step.outputs.push_back(
      {"raw", {.schema = recorder->schema(), .bounded = read.source->bounded()}});

  const auto* last = std::get_if<Step::Write>(&steps_.back().work);
  const bool follows_dead_letters = last != nullptr && last->dead_letters;
  const StepId id = add({.name = step.name + "/Archive",
                         .type = "Archive",
                         .inputs = {{source, read.raw_port}},
                         .work = Step::Write{std::move(recorder)}});
  // No step reads either of them, so their numbers can change.
  if (follows_dead_letters) std::swap(steps_[id - 1], steps_[id]);
}

Stream Graph::add_error_port(StepId step, std::string name, SchemaPtr schema) {
  Step& failing = steps_[step];
  const Shape& rows = shape(failing.inputs.empty() ? Stream{step} : failing.inputs.front());
  Shape letters{.schema = std::move(schema), .bounded = rows.bounded};
  failing.error_port = static_cast<int>(failing.outputs.size());
  failing.outputs.push_back({std::move(name), std::move(letters)});
  return {step, *failing.error_port};
}

StepId Graph::add(Step step) {
  if (has_step(step.name)) {
    throw PipelineError(
        message("two steps are named `{}`. Give each a `name` of its own.", step.name), step.name);
  }
  steps_.push_back(std::move(step));
  return static_cast<StepId>(steps_.size() - 1);
}

bool Graph::has_step(std::string_view name) const {
  return std::ranges::contains(steps_, name, &Step::name);
}

bool Graph::bounded() const {
  return std::ranges::all_of(steps_, [](const Step& step) {
    const auto* read = std::get_if<Step::Read>(&step.work);
    return read == nullptr || read->source->bounded();
  });
}

std::vector<StepId> Graph::ancestors(StepId step) const {
  std::vector<StepId> found{step};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Stream input : steps_[found[next]].inputs) {
      if (!std::ranges::contains(found, input.step)) found.push_back(input.step);
    }
  }
  return found;
}

}  // namespace millrace
