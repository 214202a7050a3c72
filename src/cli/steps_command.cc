#include "cli/steps_command.h"

#include <array>
#include <utility>

#include "cli/print.h"
#include "cli/text_table.h"
#include "starter/editor_schema.h"
#include "yaml/catalogue.h"

namespace millrace {
namespace {

std::string takes(const Option& option) {
  constexpr auto kTypeNames = std::to_array<std::string_view>(
      {"text", "text or list", "integer", "number", "true or false", "duration", "size", "choice",
       "list", "map", "several forms"});
  return std::string(kTypeNames.at(std::to_underlying(option.type)));
}

std::string overview(const Catalogue& catalogue) {
  TextTable table({{"type"}, {"what it does"}});
  for (const StepType& type : catalogue.types()) table.add_row({type.name, type.summary});
  return table.take_lines();
}

std::string reference(const StepType& type) {
  TextTable table({{"option"}, {"takes"}, {"meaning"}});
  for (const Option& option : type.options) {
    table.add_row({option.name, takes(option),
                   message("{}{}{}", option.required ? "Required. " : "", option.help,
                           option.choices.empty() ? "" : " One of: " + join(option.choices, " "))});
  }
  return message("{}: {}\n\n{}", type.name, type.summary, table.take_lines());
}

}  // namespace

Command steps_command(const Catalogue& catalogue) {
  Parameter type{"TYPE", "", "Such as ReadFromJson"};
  for (const StepType& each : catalogue.types()) type.choices.push_back(each.name);
  return {"steps",
          "List the types of step, or the options of one",
          {type, {"--json-schema", "", "Print them all as a JSON Schema, for editors"}},
          [&catalogue](const Arguments& arguments) {
            if (arguments.has("--json-schema") && arguments.has("TYPE")) {
              throw PipelineError("--json-schema covers every type, so name none.");
            }
            print(arguments.has("--json-schema") ? editor_schema(catalogue)
                  : arguments.has("TYPE") ? reference(*catalogue.find(arguments.choice("TYPE")))
                                          : overview(catalogue));
            return Exit::done;
          }};
}

}  // namespace millrace
