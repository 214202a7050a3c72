#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "cli/exit_status.h"
#include "millrace/errors.h"

namespace millrace {

/// A flag such as `--threads`, or a positional argument such as `PIPELINE`.
struct Parameter {
  enum class Count : std::uint8_t { optional, required, repeated };

  std::string name;
  /// What `--help` calls a flag's value. A flag without one is a switch, and one in brackets
  /// may be left out, which makes it empty.
  std::string value_name;
  std::string help;
  Count count = Count::optional;
  /// If it takes only certain words. The first is the default.
  std::vector<std::string> choices;
};

inline Parameter with_choices(Parameter parameter, std::vector<std::string> choices) {
  parameter.choices = std::move(choices);
  return parameter;
}

/// What the user gave, by Parameter::name.
class Arguments {
 public:
  using Words = std::map<std::string, std::vector<std::string>>;

  explicit Arguments(Words values, Words choices = {})
      : values_(std::move(values)), choices_(std::move(choices)) {}

  bool has(const std::string& name) const { return values_.contains(name); }
  const std::string& text(const std::string& name) const { return values_.at(name).back(); }
  /// Empty if it was not given.
  std::string text_if_any(const std::string& name) const { return has(name) ? text(name) : ""; }
  std::vector<std::string> texts(const std::string& name) const;
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t least,
                                      std::int64_t most) const;
  /// One of `choices`, and the first if it was not given.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
  /// Of Parameter::choices.
  std::string choice(const std::string& name) const { return choice(name, choices_.at(name)); }

  /// What `parse` makes of a value, if given. A PipelineError gains the parameter's name.
  template <class Parse>
  auto parsed(const std::string& name, const Parse& parse) const
      -> std::optional<decltype(parse(name))> {
    try {
      return has(name) ? std::optional(parse(text(name))) : std::nullopt;
    } catch (const PipelineError& error) {
      throw PipelineError(message("{}: {}", name, error.what()));
    }
  }

 private:
  Words values_;
  Words choices_;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::function<Exit(const Arguments&)> run;
};

/// Every command takes it.
Parameter log_format_flag();

/// Runs the subcommand that the arguments name, or else `program` itself, whose `run` may be empty.
/// It answers `--help` and `--version`, reports every error, and returns the exit status.
int run_command_line(const Command& program, const std::vector<Command>& subcommands, int argc,
                     const char* const* argv);

}  // namespace millrace
