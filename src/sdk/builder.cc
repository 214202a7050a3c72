#include "sdk/builder.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "operators/rows/unread.h"

namespace millrace {
namespace detail {
namespace {

auto in_step(const std::string& name, const auto& plan) {
  try {
    return plan();
  } catch (const PipelineError& error) {
    throw PipelineError(message("in the step `{}`: {}", name, error.what()), error.culprit());
  }
}

}  // namespace

Builder::Builder(const Shape& input) { graph_.apply("input", "", {}, {.outputs = {{"", input}}}); }

Node Builder::read(std::string_view type, const PlanSource& plan, EventTime event_time) {
  const std::string name = next_name(type);
  return in_step(name, [&] {
    return Node{this, graph_.read(name, std::string(type), plan(name), std::move(event_time)).step};
  });
}

Node Builder::apply(std::string_view type, const std::vector<Node>& inputs,
                    const PlanTransform& plan) {
  const std::string name = next_name(type);
  return in_step(name, [&] {
    std::vector<Stream> streams;
    streams.reserve(inputs.size());
    for (const Node input : inputs) streams.push_back(stream_of(input));
    return Node{this, graph_.apply(name, std::string(type), std::move(streams), plan(name))};
  });
}

void Builder::write(std::string_view type, Node input, const PlanSink& plan) {
  if (input.step == kDeadLetters) {
    if (letter_sink_) throw PipelineError("the pipeline's dead letters have a sink already.");
    letter_sink_ = {std::string(type), plan("dead_letters", shape(input))};
    return;
  }
  const std::string name = next_name(type);
  in_step(name, [&] {
    return graph_.write(name, std::string(type), {stream_of(input)}, plan(name, shape(input)));
  });
}

Node Builder::errors_of(StepId step) {
  if (step == kDeadLetters) throw PipelineError("the pipeline's dead letters have no errors().");
  const std::optional<int> port = graph_.steps()[step].error_port;
  return {this, step, port ? *port : graph_.handle_errors(step, "errors").port};
}

Shape Builder::shape(Node rows) const {
  if (rows.step == kDeadLetters) return {.schema = dead_letter_schema()};
  return graph_.shape(stream_of(rows));
}

Graph Builder::finish() {
  if (graph_.steps().empty()) throw PipelineError("the pipeline has no steps.");
  account_for_unread();
  if (letter_sink_) graph_.write_dead_letters(letter_sink_->type, std::move(letter_sink_->sink));
  return std::move(graph_);
}

void Builder::open_scope(std::string name, NameScope::Names names) {
  const bool lends_name = names == NameScope::Names::next_step;
  if (!lends_name && !scopes_.empty()) scopes_.back().lends_name = false;
  scopes_.push_back({std::move(name), lends_name});
}

Node Builder::unnamed(const std::function<Node()>& add) {
  const bool lends_name = !scopes_.empty() && std::exchange(scopes_.back().lends_name, false);
  const Node added = add();
  if (lends_name) scopes_.back().lends_name = true;
  return added;
}

std::string Builder::next_name(std::string_view type) {
  std::vector<std::string> path;
  path.reserve(scopes_.size() + 1);
  for (const Scope& scope : scopes_) path.push_back(scope.name);
  if (!scopes_.empty() && std::exchange(scopes_.back().lends_name, false)) return join(path, "/");
  path.emplace_back(type);
  const std::string plain = join(path, "/");
  std::string name = plain;
  for (int number = 2; graph_.has_step(name); ++number) name = message("{}_{}", plain, number);
  return name;
}

Stream Builder::stream_of(Node rows) const {
  if (rows.builder != this) throw PipelineError("a collection belongs to another pipeline.");
  if (rows.step == kDeadLetters) {
    throw PipelineError(
        "the pipeline's dead letters can go only to a sink. To process those of one step, use its "
        "errors().");
  }
  return {rows.step, rows.port};
}

void Builder::account_for_unread() {
  const auto count = static_cast<StepId>(graph_.steps().size());
  for (StepId id = 0; id < count; ++id) {
    for (int port = 0; port < std::ssize(graph_.steps()[id].outputs); ++port) {
      const Step& step = graph_.steps()[id];
      const auto reads = [&](const Step& other) {
        return std::ranges::contains(other.inputs, Stream{id, port});
      };
      if (port == step.error_port || std::ranges::any_of(graph_.steps(), reads)) continue;
      graph_.apply(next_name(step.name + "/Unread"), "Unread", {{id, port}}, plan_unread());
    }
  }
}

Node apply_to(Node input, std::string_view type,
              const std::function<Transform(const Shape&)>& plan) {
  return input.builder->apply(type, {input},
                              [&](const std::string&) { return plan(shape_of(input)); });
}

Node errors_of(Node rows) { return rows.builder->errors_of(rows.applied); }

NameScope::NameScope(Builder& builder, std::string name, Names names) : builder_(builder) {
  builder_.open_scope(std::move(name), names);
}

NameScope::~NameScope() { builder_.close_scope(); }

}  // namespace detail

PCollection<Row> Pipeline::dead_letters() const {
  return PCollection<Row>({builder_, detail::Builder::kDeadLetters});
}

}  // namespace millrace
