#include "cli/completions_command.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "cli/print.h"

namespace millrace {
namespace {

// Where the program offers nothing, each script offers files.

constexpr auto kBashScript = R"(_millrace() {
  mapfile -t COMPREPLY < <(millrace completions --line "${COMP_LINE:0:COMP_POINT}" | cut -f1)
}
complete -o default -F _millrace millrace
)";

constexpr auto kZshScript = R"zsh(#compdef millrace
_millrace() {
  local -a offers
  offers=(${(f)"$(millrace completions --line "${words[1,CURRENT-1]} $PREFIX")"})
  offers=(${offers/$'\t'/:})
  if (($#offers)); then _describe millrace offers; else _files; fi
}
if [[ $funcstack[1] == _millrace ]]; then _millrace; else compdef _millrace millrace; fi
)zsh";

constexpr auto kFishScript = R"fish(function __millrace_offers
    millrace completions --line "$(commandline --current-process --cut-at-cursor)" | string match '*'
    or __fish_complete_path "$(commandline --current-token --cut-at-cursor)"
end
complete --command millrace --no-files --arguments '(__millrace_offers)'
)fish";

struct Offer {
  std::string word;
  std::string help;
};

std::vector<Offer> values_of(const Parameter& parameter) {
  std::vector<Offer> offers;
  offers.reserve(parameter.choices.size());
  for (const std::string& choice : parameter.choices) offers.push_back({choice, ""});
  return offers;
}

/// `before` are the whole words that follow the command's name.
std::vector<Offer> offers_after(Command command, std::span<const std::string> before,
                                std::string_view typed) {
  command.parameters.push_back(log_format_flag());
  std::vector<Offer> flags{{"--help", "Print the command's help"}};
  std::vector<const Parameter*> positionals;
  for (const Parameter& parameter : command.parameters) {
    if (parameter.name.starts_with('-')) {
      flags.push_back({parameter.name, parameter.help});
    } else {
      positionals.push_back(&parameter);
    }
  }
  std::size_t position = 0;
  for (auto word = before.begin(); word != before.end(); ++word) {
    position += word->starts_with('-') ? 0 : 1;
    const auto flag = std::ranges::find(command.parameters, *word, &Parameter::name);
    if (flag == command.parameters.end() || flag->value_name.empty()) continue;
    if (++word == before.end()) return values_of(*flag);
  }
  if (typed.starts_with('-')) return flags;
  return position < positionals.size() ? values_of(*positionals[position]) : std::vector<Offer>{};
}

/// A line for each word that can stand at the end of `line`, with its help after a tab.
std::string completions_of(const std::vector<Command>& commands, const std::string& line) {
  std::vector<std::string> words;
  for (const auto word : std::views::split(line, ' ')) {
    if (!word.empty()) words.emplace_back(std::from_range, word);
  }
  if (line.ends_with(' ')) words.emplace_back();
  std::vector<Offer> offers;
  for (const Command& command : commands) {
    if (words.size() == 2) offers.push_back({command.name, command.summary});
    if (words.size() > 2 && words[1] == command.name) {
      offers = offers_after(command, std::span(words).subspan(2, words.size() - 3), words.back());
    }
  }
  std::string lines;
  for (const auto& [word, help] : offers) {
    if (word.starts_with(words.back())) lines += message("{}\t{}\n", word, help);
  }
  return lines;
}

}  // namespace

Command completions_command(const std::vector<Command>& commands) {
  return {
      "completions",
      "Print the script that lets a shell complete these commands",
      {{.name = "SHELL", .help = "bash (default), zsh or fish", .choices = {"bash", "zsh", "fish"}},
       {"--line", "TEXT", "Print what can complete this command line, as the scripts ask"}},
      [&commands](const Arguments& arguments) {
        const std::string shell = arguments.choice("SHELL");
        print(arguments.has("--line") ? completions_of(commands, arguments.text("--line"))
              : shell == "bash"       ? kBashScript
              : shell == "zsh"        ? kZshScript
                                      : kFishScript);
        return Exit::done;
      }};
}

}  // namespace millrace
