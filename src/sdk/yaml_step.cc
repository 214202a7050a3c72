#include "sdk/yaml_step.h"

#include "base/text.h"
#include "millrace/rows.h"
#include "yaml/parse_yaml.h"

namespace millrace::detail {

Node add_catalogued(Builder& builder, const StepType& step, const Config& config,
                    std::optional<Node> input, EventTime event_time) {
  StepSpec spec{.config = config};
  const auto plan = [&]<class Build>(const Build& build, const std::string& name) {
    spec.name = name;
    return config.blame([&] { return build(spec); });
  };
  if (!input) {
    return builder.read(step.name,
                        std::bind_front(plan, std::get<StepType::BuildSource>(step.build)),
                        std::move(event_time));
  }
  spec.inputs = {shape_of(*input)};
  spec.input_names = {"input"};
  if (const auto* transform = std::get_if<StepType::BuildTransform>(&step.build)) {
    return builder.apply(step.name, {*input}, std::bind_front(plan, *transform));
  }
  builder.write(step.name, *input, [&](const std::string& name, const Shape&) {
    return plan(std::get<StepType::BuildSink>(step.build), name);
  });
  if (input->step == Builder::kDeadLetters) return *input;
  return {&builder, static_cast<int>(builder.graph().steps().size()) - 1};
}

Node add_yaml_step(Builder& builder, std::optional<Node> input, const std::string& type,
                   const std::string& config, bool is_sink) {
  const auto parse = [](const std::string& name, const std::string& text) {
    Variables none({});
    const auto file = std::make_shared<const YamlText>(name, text);
    Config read = parse_yaml(file, none);
    none.refuse_unset(*file);
    return read;
  };
  const Catalogue catalogue = Catalogue::standard();
  const StepType& step = catalogue.at(parse("YamlStep", type));
  const Config parsed = parse(type, config);
  step.check(parsed);
  if (const Config errors = parsed["error_handling"]) errors.fail("use errors() instead.");
  if (const Config schema = parsed["output_schema"]) schema.fail("add a ValidateWithSchema step.");
  if (step.is_source() == input.has_value()) {
    throw PipelineError(message("{} {} begin a pipeline.", type, input ? "must" : "cannot"));
  }
  if (step.is_sink() != is_sink) {
    throw PipelineError(
        message("{} is {}a sink, and a sink is a YamlStep<void>.", type, is_sink ? "not " : ""));
  }
  if (input) return add_catalogued(builder, step, parsed, input);
  return add_catalogued(builder, step, parsed, input,
                        parse_event_time(parsed["event_time"], step.max_delay));
}

}  // namespace millrace::detail
