#include "cli/steps_command.h"

#include <array>
#include <utility>

#include "cli/print.h"
#include "cli/text_table.h"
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
  return {"steps",
          "List the types of step, or the options of one",
          {{"TYPE", "", "Such as ReadFromJson"}},
          [&catalogue](const Arguments& arguments) {
            std::vector<std::string> names;
            for (const StepType& type : catalogue.types()) names.push_back(type.name);
            print(arguments.has("TYPE")
                      ? reference(*catalogue.find(arguments.choice("TYPE", names)))
                      : overview(catalogue));
            return Exit::done;
          }};
}

}  // namespace millrace
