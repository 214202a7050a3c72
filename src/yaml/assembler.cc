#include "yaml/assembler.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/invariant.h"
#include "base/text.h"
#include "operators/checks/assertions.h"
#include "operators/rows/unread.h"

namespace millrace {
namespace {

using Streams = Assembler::Streams;

const Assembler::Named* find_named(const Streams& streams, std::string_view name) {
  const auto found = std::ranges::find(streams, name, &Assembler::Named::name);
  return found == streams.end() ? nullptr : &*found;
}

std::vector<std::string> names_of(const Streams& streams) {
  std::vector<std::string> names;
  for (const Assembler::Named& each : streams) {
    if (!each.name.empty()) names.push_back(each.name);
  }
  return names;
}

bool is_window_into(const Outline& step) {
  return step.type != nullptr && step.type->name == "WindowInto";
}

Config config_of(const Outline& step) {
  Config config = step.spec["config"];
  const Config windowing = step.spec["windowing"];
  if (!windowing || !is_window_into(step)) return config;
  if (config["windowing"]) windowing.fail("`windowing` is given twice. Keep one.");
  return config.with("windowing", windowing);
}

/// A source has no input to window, so its own `windowing`, or the nearest group's, follows it.
Config windowing_after(const Outline& source) {
  for (const Outline* step = &source; step != nullptr; step = step->parent) {
    if (Config windowing = step->spec["windowing"]) return windowing;
  }
  return {};
}

std::string error_output_name(const Config& error_handling, const Streams& outputs) {
  constexpr auto kBeamKeys = std::to_array<std::string_view>(
      {"threshold_windowing", "timeout", "use_subprocess", "main_tag", "partial", "exc_class"});
  for (const Config::Entry& entry : error_handling.entries()) {
    if (!std::ranges::contains(kBeamKeys, entry.key)) continue;
    entry.place.fail(message("Millrace lacks Beam's `{}`. Remove it.", entry.key));
  }
  error_handling.allow_keys({"output", "threshold"});
  const Config output = error_handling["output"];
  if (output.text().empty() || find_named(outputs, output.text()) != nullptr) {
    output.fail(message("the step has an output `{}` already.", output.text()));
  }
  return output.text();
}

const StepType& standard_type(const Catalogue& catalogue, std::string_view name) {
  const StepType* type = catalogue.find(name);
  invariant(type != nullptr, "a catalogue has the steps that the loader adds");
  return *type;
}

/// The name of a step that the loader puts before or after `step`.
std::string helper_name(const Outline& step, std::string_view type, std::string_view input) {
  return message("{}/{}{}", step.path, type, input.empty() ? "" : message("[{}]", input));
}

}  // namespace

Assembler::Assembler(const Catalogue& catalogue, Graph& graph, Mocks mocks)
    : catalogue_(catalogue), graph_(graph), mocks_(std::move(mocks)) {}

void Assembler::build_all(const Outline& root) {
  build_children(root);
  account_for_unread(root);
  add_thresholds(root);
}

void Assembler::build_children(const Outline& group) {
  inputs(group);
  for (const auto& child : group.children) {
    if (child->type == nullptr) build_children(*child);
    outputs(*child);
  }
}

Stream Assembler::output(const Outline::Reference& reference, const Config& place) {
  const Outline& step = *reference.step;
  const Streams& all = outputs(step);
  if (const Named* found = find_named(all, reference.port)) return found->stream;
  // Beam's names for a main output.
  const bool is_main =
      reference.port == "good" || reference.port == "output" || reference.port == "out";
  if (const Named* found = find_named(all, ""); found != nullptr && is_main) return found->stream;
  if (all.empty()) {
    place.fail(message("`{}` {}, so it has no output to read.", step.path,
                       step.type != nullptr   ? "is a sink"
                       : step.last != nullptr ? "ends with a sink"
                                              : "names no `output`"));
  }
  if (!reference.port.empty()) {
    place.fail(message("`{}` has no output `{}`. {}", step.path, reference.port,
                       did_you_mean(reference.port, names_of(all))),
               reference.port);
  }
  if (all.size() == 1) return all.front().stream;
  place.fail(message("`{}` has several outputs: {}. Name one, as in `{}.{}`.", step.path,
                     join(names_of(all)), step.name, all.front().name));
}

const Streams& Assembler::outputs(const Outline& step) {
  if (const auto built = outputs_.find(&step); built != outputs_.end()) return built->second;
  Streams made = mocks_.outputs ? mocks_.outputs(step) : Streams{};
  if (made.empty()) made = step.type == nullptr ? group_outputs(step) : build(step);
  if (step.type != nullptr && step.type->is_source()) {
    made.front().stream = window(step, "", made.front().stream, windowing_after(step));
  }
  return outputs_[&step] = std::move(made);
}

const Streams& Assembler::inputs(const Outline& step) {
  if (const auto built = inputs_.find(&step); built != inputs_.end()) return built->second;
  if (const auto again = std::ranges::find(waiting_, &step); again != waiting_.end()) {
    std::vector<std::string> cycle{step.path};
    for (auto reader = waiting_.end(); reader != again;) cycle.push_back((*--reader)->path);
    step.spec["input"].fail(message("these steps form a cycle: {}.", join(cycle, " -> ")));
  }
  waiting_.push_back(&step);
  Streams made = mocks_.inputs ? mocks_.inputs(step) : Streams{};
  if (made.empty()) made = written_inputs(step);
  waiting_.pop_back();

  const bool takes_one = step.type != nullptr && step.type->inputs == StepType::Inputs::one;
  const bool is_list_for_group = step.type == nullptr && step.spec["input"].is_list();
  if (made.size() > 1 && (takes_one || is_list_for_group)) {
    made = {{"input", flatten(step, "", made)}};
  }
  if (!is_window_into(step)) {
    for (Named& each : made) {
      each.stream =
          window(step, made.size() > 1 ? each.name : "", each.stream, step.spec["windowing"]);
    }
  }
  return inputs_[&step] = std::move(made);
}

Streams Assembler::written_inputs(const Outline& step) {
  if (step.previous != nullptr) {
    return {{step.previous->name, output({step.previous, ""}, step.spec["type"])}};
  }
  if (step.linked) return inputs(*step.parent);

  const auto resolve_all = [&](const Config& references) {
    Streams streams;
    for (const Config& each : references.items()) {
      streams.push_back({each.text(), resolve(*step.parent, each)});
    }
    return streams;
  };
  const Config input = step.spec["input"];
  if (!input.is_map()) return resolve_all(input);
  Streams streams;
  for (const auto& [name, references, place] : input.entries()) {
    const Streams parts = resolve_all(references);
    if (parts.empty()) place.fail(message("the input `{}` names no step.", name));
    streams.push_back({name, parts.size() == 1 ? parts[0].stream : flatten(step, name, parts)});
  }
  return streams;
}

/// Inside a group, `input` is the group's own input, or each is known by its key if it has a map.
Stream Assembler::resolve(const Outline& group, const Config& reference) {
  const Config input = group.spec["input"];
  const std::string name = reference.text();
  if (input.is_map() && input[name]) {
    const Streams& given = inputs(group);
    const Named* found = find_named(given, name);
    return found != nullptr ? found->stream : given.front().stream;
  }
  if (name == "input" && inputs(group).size() == 1) return inputs(group).front().stream;

  std::vector<std::string> input_names;
  if (input.is_map()) {
    for (const Config::Entry& entry : input.entries()) input_names.push_back(entry.key);
  } else if (input || group.previous != nullptr) {
    input_names.emplace_back("input");
  }
  return output(group.find(reference, input_names), reference);
}

Streams Assembler::group_outputs(const Outline& group) {
  const Config output_names = group.spec["output"];
  if (!output_names) return group.last != nullptr ? outputs(*group.last) : Streams{};
  const auto find = [&](const Config& reference) {
    // A chain's `output` may name an output of its last step.
    if (group.last != nullptr) {
      const Named* port = find_named(outputs(*group.last), reference.text());
      if (port != nullptr) return port->stream;
    }
    return resolve(group, reference);
  };
  if (!output_names.is_map()) return {{"", find(output_names)}};
  Streams streams;
  for (const Config::Entry& entry : output_names.entries()) {
    streams.push_back({entry.key, find(entry.value)});
  }
  return streams;
}

Streams Assembler::build(const Outline& step) {
  const StepType& type = *step.type;
  const Config config = config_of(step);
  type.check(config);
  const Streams& given = inputs(step);
  if (type.is_source() && !given.empty()) {
    step.spec["type"].fail(
        message("`{}` is a source, so it cannot read `{}`. To merge two sources, "
                "list both as the `input` of a later step.",
                step.path, given.front().name));
  }
  if (!type.is_source() && given.empty()) {
    step.spec["type"].fail(
        message("`{}` has no input. {}", step.path,
                step.linked ? "Start the chain with a source, or give the chain an `input`."
                            : "Name one with `input`, or use `type: chain` to link the steps in "
                              "order."));
  }
  const StepId id = config.blame([&] { return add(type, step.path, config, given); });

  Streams made;
  const std::vector<Transform::Port>& ports = graph_.steps()[id].outputs;
  for (int port = 0; port < std::ssize(ports); ++port)
    made.push_back({ports[port].name, {id, port}});
  if (const Config error_handling = config["error_handling"]) {
    const std::string name = error_output_name(error_handling, made);
    made.push_back({name, graph_.handle_errors(id, name)});
  }
  if (config["output_schema"]) check_output(step, made);
  return made;
}

void Assembler::check_output(const Outline& step, Streams& made) {
  const Config schema = step.spec["config"]["output_schema"];
  if (made.empty() || !made.front().name.empty()) {
    schema.fail("this step has no main output. Put a ValidateWithSchema after the one you mean.");
  }
  const StepType& type = standard_type(catalogue_, "ValidateWithSchema");
  const StepId check = schema.blame([&] {
    return add(type, helper_name(step, type.name, ""), Config().with("schema", schema),
               {made.front()});
  });
  made.front().stream = {check};
  if (!step.spec["config"]["error_handling"]) return;
  Named& errors = made.back();
  errors.stream = flatten(step, errors.name,
                          {errors, {"output_schema", graph_.handle_errors(check, errors.name)}});
}

void Assembler::add_thresholds(const Outline& step) {
  for (const auto& child : step.children) add_thresholds(*child);
  const Config threshold = step.spec["config"]["error_handling"]["threshold"];
  if (!threshold) return;
  const double fraction = threshold.number();
  if (fraction < 0 || fraction > 1) threshold.fail("`threshold` is a fraction, from 0 to 1.");
  // A source's records are those that leave it by either output.
  std::vector<Stream> counted{outputs(step).back().stream};
  for (const Named& rows : step.type->is_source() ? outputs(step) : inputs(step)) {
    counted.push_back(rows.stream);
  }
  threshold.blame([&] {
    graph_.apply(helper_name(step, "Threshold", ""), "Threshold", counted,
                 plan_error_threshold(step.path, fraction, graph_.bounded()));
  });
}

StepId Assembler::add(const StepType& type, const std::string& name, const Config& config,
                      const Streams& inputs) {
  StepSpec spec{.name = name, .config = config};
  std::vector<Stream> streams;
  for (const auto& [input_name, stream] : inputs) {
    spec.inputs.push_back(graph_.shape(stream));
    spec.input_names.push_back(input_name);
    streams.push_back(stream);
  }
  if (const auto* build_source = std::get_if<StepType::BuildSource>(&type.build)) {
    const Config event_time = config["event_time"];
    EventTime parsed = parse_event_time(event_time, type.max_delay);
    std::unique_ptr<Source> source = (*build_source)(spec);
    return event_time.blame(
        [&] { return graph_.read(name, type.name, std::move(source), std::move(parsed)).step; });
  }
  if (const auto* build_sink = std::get_if<StepType::BuildSink>(&type.build)) {
    return graph_.write(name, type.name, streams, (*build_sink)(spec));
  }
  return graph_.apply(name, type.name, streams,
                      std::get<StepType::BuildTransform>(type.build)(spec));
}

Stream Assembler::flatten(const Outline& step, std::string_view input, const Streams& streams) {
  const StepType& type = standard_type(catalogue_, "Flatten");
  return {step.spec["input"].blame(
      [&] { return add(type, helper_name(step, type.name, input), {}, streams); })};
}

Stream Assembler::window(const Outline& step, std::string_view input, Stream stream,
                         const Config& windowing) {
  if (!windowing) return stream;
  const StepType& type = standard_type(catalogue_, "WindowInto");
  return {windowing.blame([&] {
    return add(type, helper_name(step, type.name, input), Config().with("windowing", windowing),
               {{"input", stream}});
  })};
}

void Assembler::account_for_unread(const Outline& step) {
  for (const auto& child : step.children) account_for_unread(*child);
  if (step.type == nullptr) return;

  const Config error_output = step.spec["config"]["error_handling"]["output"];
  Streams unread;
  for (const Named& each : outputs(step)) {
    const auto reads = [&](const Step& other) {
      return std::ranges::contains(other.inputs, each.stream);
    };
    if (std::ranges::any_of(graph_.steps(), reads)) continue;
    if (error_output && each.name == error_output.text()) {
      error_output.fail(
          message("nothing reads `{}.{}`. Make it the `input` of a step, or remove "
                  "`error_handling` to send failures to the dead letters.",
                  step.name, each.name));
    }
    unread.push_back(each);
  }
  if (step.type->is_sink() || step.type->may_be_last) return;
  if (unread.size() == outputs(step).size()) {
    step.spec["type"].fail(message(
        "nothing reads the rows of `{}`, so they would be lost. Send them to a sink.", step.path));
  }
  for (const auto& [name, stream] : unread) {
    graph_.apply(helper_name(step, "Unread", name), "Unread", {stream}, plan_unread());
  }
}

}  // namespace millrace
