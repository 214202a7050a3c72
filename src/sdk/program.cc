#include "cli/program.h"

#include <algorithm>

#include "base/text.h"
#include "data/json_text.h"
#include "sdk/builder.h"
#include "sdk/options.h"

namespace millrace::detail {
namespace {

std::string flag_name(const Type::Field& field) {
  std::string name(field.name);
  std::ranges::replace(name, '_', '-');
  return name;
}

ProgramFlag flag_for(const About& about, const OptionValues& defaults, const Type::Field& field) {
  const Help help = help_for(about, field);
  ProgramFlag flag{.name = flag_name(field),
                   .help = help.text,
                   .value_name = help.value_name,
                   .required = help.required};
  const std::string value = defaults.text(field);
  if (field.type->form == Form::boolean && value == "false") {
    flag.value_name.clear();
  } else if (field.type->form != Form::optional && !help.required && !value.empty()) {
    flag.default_value = value;
  }
  return flag;
}

/// A list or a struct is given as JSON.
void set_flag(OptionValues& options, const Type::Field& field, const std::string& text) {
  const Form form = form_within(*field.type);
  std::string quoted;
  write_json_string(text, quoted);
  try {
    options.set(field, form == Form::list || form == Form::record ? text : quoted);
  } catch (const PipelineError& error) {
    throw PipelineError(message("--{}: {}", flag_name(field), error.what()));
  }
}

}  // namespace

int run_main(int argc, const char* const* argv, const About& about, const Type* options,
             const std::function<void(Pipeline&, const void*)>& build) {
  OptionValues values(options);
  Program program{.name = about.name, .summary = about.summary};
  for (const Type::Field& field : values.fields()) {
    program.flags.push_back(flag_for(about, values, field));
  }
  program.build = [&](const FlagValues& given) {
    for (const Type::Field& field : values.fields()) {
      const auto flag = given.find(flag_name(field));
      if (flag != given.end()) set_flag(values, field, flag->second);
    }
    Builder builder;
    Pipeline pipeline(builder);
    build(pipeline, values.object());
    return builder.finish();
  };
  return run_program(program, argc, argv);
}

}  // namespace millrace::detail
