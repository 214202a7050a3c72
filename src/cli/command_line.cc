#include "cli/command_line.h"

#include <algorithm>
#include <charconv>

#include <CLI/CLI.hpp>

#include "base/characters.h"
#include "base/units.h"
#include "cli/print.h"
#include "host/json_log.h"

namespace millrace {
namespace {

constexpr const char* kLogFormatFlag = "--log-format";

bool is_flag(std::string_view word) { return word.starts_with("--"); }

void declare(CLI::App& app, const Parameter& parameter) {
  if (is_flag(parameter.name) && parameter.value_name.empty()) {
    app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
    return;
  }
  app.add_option(parameter.name)
      ->description(parameter.help)
      ->type_name(parameter.value_name)
      ->expected(parameter.value_name.starts_with('[') ? 0 : 1, 1)
      ->required(parameter.count == Parameter::Count::required)
      ->multi_option_policy(parameter.count == Parameter::Count::repeated
                                ? CLI::MultiOptionPolicy::TakeAll
                                : CLI::MultiOptionPolicy::TakeLast);
}

void declare_log_format(CLI::App& app) {
  const auto choose = [](const std::string& written) {
    const Arguments given({{kLogFormatFlag, {written}}});
    log_as_json(given.choice(kLogFormatFlag, log_format_flag().choices) == "json");
  };
  // At once, so that it also governs any complaint about the other flags.
  const Parameter flag = log_format_flag();
  app.add_option_function<std::string>(flag.name, choose, flag.help)
      ->type_name(flag.value_name)
      ->trigger_on_parse();
}

/// A word that went astray may be a password or hold one, so only what is spelled as the name of
/// a flag or a command is ever repeated.
std::string_view name_in(std::string_view word) {
  if (word.starts_with('-') && !is_flag(word)) return word.substr(0, 2);
  const std::string_view name = word.substr(0, is_flag(word) ? word.find('=') : word.size());
  const auto fits = [](char letter) {
    return (is_word_letter(letter) || letter == '-') && (letter < '0' || letter > '9');
  };
  return std::ranges::all_of(name, fits) ? name : std::string_view();
}

/// CLI11 would only list the words that it could not place. `place` counts from 1.
[[noreturn]] void refuse_word(const std::string& word, std::ptrdiff_t place, const Command& command,
                              const std::vector<Command>& subcommands) {
  const std::string name(name_in(word));
  std::vector<std::string> names;
  if (name.starts_with('-')) {
    names = {"--help", kLogFormatFlag};
    for (const Parameter& parameter : command.parameters) {
      if (is_flag(parameter.name)) names.push_back(parameter.name);
    }
    throw PipelineError(
        message("`{}` has no flag `{}`. {}", command.name, name, did_you_mean(name, names)));
  }
  if (subcommands.empty()) {
    throw PipelineError(
        message("`{}` did not expect its argument number {}. Put a value that holds spaces or `*` "
                "in quotes.",
                command.name, place));
  }
  for (const Command& each : subcommands) names.push_back(each.name);
  throw PipelineError(message("there is no {}. {}",
                              name.empty() ? "such command" : message("command `{}`", name),
                              did_you_mean(name, names)));
}

/// `words` are in reverse, as CLI11 takes them.
Exit parse_and_run(const Command& command, const std::string& called,
                   const std::vector<Command>& subcommands, std::vector<std::string> words) {
  CLI::App app(command.summary, called);
  app.allow_extras();
  app.set_version_flag("--version", "millrace " MILLRACE_VERSION, "Print the version and exit");
  for (const Parameter& parameter : command.parameters) declare(app, parameter);
  declare_log_format(app);
  for (const Command& each : subcommands) app.add_subcommand(each.name, each.summary);
  // Parsing uses them up.
  const std::vector<std::string> given = words;
  try {
    app.parse(words);
  } catch (const CLI::CallForVersion& version) {
    print(message("{}\n", version.what()));
    return Exit::done;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw PipelineError(message("{}. See `{} --help`.", error.what(), called));
  }
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) {
    throw PipelineError(message("`{}` must come first, before any flag.", chosen[0]->get_name()));
  }
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    refuse_word(word, given.end() - std::ranges::find(given, word), command, subcommands);
  }
  if (!command.run) throw PipelineError("name a command.\n\n" + app.help());

  Arguments::Words values;
  Arguments::Words choices;
  for (const Parameter& parameter : command.parameters) {
    const CLI::Option& option = *app.get_option(parameter.name);
    if (!option.empty()) values[parameter.name] = option.results();
    choices[parameter.name] = parameter.choices;
  }
  return command.run(Arguments(std::move(values), std::move(choices)));
}

}  // namespace

Parameter log_format_flag() {
  return with_choices({kLogFormatFlag, "FORMAT", "text (default) or json, on stderr"},
                      {"text", "json"});
}

std::vector<std::string> Arguments::texts(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::optional<std::int64_t> Arguments::integer(const std::string& name, std::int64_t least,
                                               std::int64_t most) const {
  return parsed(name, [&](std::string_view written) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(written.begin(), written.end(), number);
    if (error == std::errc{} && end == written.end() && number >= least && number <= most) {
      return number;
    }
    throw PipelineError(message("`{}` is not a whole number from {} to {}.", written,
                                format_count(least), format_count(most)));
  });
}

std::string Arguments::choice(const std::string& name,
                              const std::vector<std::string>& choices) const {
  const std::string written = has(name) ? text(name) : choices.front();
  if (std::ranges::contains(choices, written)) return written;
  throw PipelineError(
      message("{} cannot be `{}`. {}", name, written, did_you_mean(written, choices)));
}

int run_command_line(const Command& program, const std::vector<Command>& subcommands, int argc,
                     const char* const* argv) {
  return exit_status_of([&] {
    std::vector<std::string> words(argv + 1, argv + argc);
    std::ranges::reverse(words);
    for (const Command& command : subcommands) {
      if (words.empty() || words.back() != command.name) continue;
      words.pop_back();
      return parse_and_run(command, message("{} {}", program.name, command.name), {}, words);
    }
    return parse_and_run(program, program.name, subcommands, words);
  });
}

}  // namespace millrace
