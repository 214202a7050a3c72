#include "base/text.h"
#include "cli/millrace_command.h"
#include "sdk/builder.h"
#include "sdk/options.h"
#include "yaml/catalogue.h"

namespace millrace {
namespace {

Transform build_custom(const CustomStep& custom, const StepSpec& step) {
  detail::OptionValues options(custom.options());
  for (const detail::Type::Field& field : options.fields()) {
    const Config value = step.config[field.name];
    if (value) value.blame([&] { options.set(field, value.json()); });
  }
  detail::Builder builder(step.input());
  {
    const detail::NameScope scope(builder, step.name, detail::NameScope::Names::next_step);
    custom.build({.builder = &builder}, options.object());
  }
  const std::vector<Step>& steps = builder.graph().steps();
  const auto* transform = std::get_if<Transform>(&steps.back().work);
  if (steps.size() != 2 || transform == nullptr || steps.back().inputs.size() != 1) {
    throw PipelineError(
        message("{} must apply one step to its input, and that not a sink.", custom.about().name));
  }
  return *transform;
}

}  // namespace

int run_with_steps(int argc, const char* const* argv, const std::vector<CustomStep>& steps) {
  Catalogue catalogue = Catalogue::standard();
  for (const CustomStep& custom : steps) {
    StepType type{.name = custom.about().name, .summary = custom.about().summary};
    const detail::OptionValues defaults(custom.options());
    for (const detail::Type::Field& field : defaults.fields()) {
      const Help help = detail::help_for(custom.about(), field);
      type.options.push_back(
          {std::string(field.name), Option::Type::any, help.text, help.required});
    }
    type.build = [&custom](const StepSpec& step) { return build_custom(custom, step); };
    catalogue.add(std::move(type));
  }
  return run_millrace(catalogue, argc, argv);
}

}  // namespace millrace
