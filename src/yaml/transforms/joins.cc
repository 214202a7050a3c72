#include <algorithm>
#include <map>

#include "base/text.h"
#include "operators/grouping/group_by_key.h"
#include "operators/grouping/join.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/renamings.h"

namespace millrace {
namespace {

/// A setting that is the same for every input, or a map from each input's name to its own.
Config setting_for(const StepSpec& step, std::string_view option, std::size_t input) {
  Config setting = step.config[option];
  if (!setting.is_map()) return setting;
  setting.allow_keys(step.input_names);
  return setting[step.input_names[input]];
}

Transform build_group_by_key(const StepSpec& step) {
  return plan_group_by_key(step.name, {{.shape = step.input(),
                                        .name = step.config["as"].text_or("values"),
                                        .key = step.config["key"].texts(),
                                        .value = step.config["value"].text_or("")}});
}

Transform build_co_group_by_key(const StepSpec& step) {
  std::vector<GroupedInput> inputs;
  inputs.reserve(step.inputs.size());
  for (std::size_t input = 0; input < step.inputs.size(); ++input) {
    inputs.push_back({.shape = step.inputs[input],
                      .name = step.input_names[input],
                      .key = setting_for(step, "key", input).texts(),
                      .value = setting_for(step, "value", input).text_or("")});
  }
  return plan_group_by_key(step.name, inputs);
}

/// Whether some input has the same field in both equalities, and none has different ones.
bool share_a_side(const Config& left, const Config& right) {
  if (!left.is_map() || !right.is_map()) return false;
  bool overlaps = false;
  for (const Config::Entry& side : left.entries()) {
    if (!right[side.key]) continue;
    if (right[side.key].text() != side.value.text()) return false;
    overlaps = true;
  }
  return overlaps;
}

/// `a.x = b.x` and `a.x = c.y` are one part of the key.
std::vector<Config> merged_equalities(const Config& equalities) {
  std::vector<Config> merged;
  for (const Config& equality : equalities.items()) {
    const auto extends = [&](const Config& earlier) { return share_a_side(equality, earlier); };
    const auto found = std::ranges::find_if(merged, extends);
    if (found == merged.end()) {
      merged.push_back(equality);
      continue;
    }
    const auto absorb = [&](const Config& other) {
      for (const Config::Entry& side : other.entries()) *found = found->with(side.key, side.value);
    };
    absorb(equality);
    // It may be the link between two that had nothing in common.
    for (auto later = found + 1; later != merged.end();) {
      if (share_a_side(*found, *later)) {
        absorb(*later);
        later = merged.erase(later);
      } else {
        ++later;
      }
    }
  }
  return merged;
}

std::vector<std::string> join_key(const StepSpec& step, const std::string& input) {
  std::vector<std::string> key;
  for (const Config& equality : merged_equalities(step.config["equalities"])) {
    if (!equality.is_map()) {
      key.push_back(equality.text());
      continue;
    }
    equality.allow_keys(step.input_names);
    if (!equality[input]) {
      equality.fail(message(
          "this equality leaves out `{}`. A Join matches all its inputs on one key: for different "
          "keys, use two Joins in a row.",
          input));
    }
    key.push_back(equality[input].text());
  }
  return key;
}

bool is_outer(const StepSpec& step, std::size_t input) {
  const Config type = step.config["type"];
  if (!type) return false;
  if (!type.is_map()) {
    return type.choice<bool>({{"inner", false},
                              {"left", input == 0},
                              {"right", input + 1 == step.inputs.size()},
                              {"outer", true}});
  }
  type.allow_keys({"outer"});
  bool listed = false;
  for (const Config& name : type["outer"].items()) listed |= name.choice(step.input_names) == input;
  return listed;
}

std::optional<std::vector<JoinInput::Field>> join_fields(const Config& config) {
  if (!config || (config.is_scalar() && config.text() == "*")) return std::nullopt;
  return renamings_in<JoinInput::Field>(config);
}

/// As in Beam, a name that is taken gets a number: `runs`, `runs0`, `runs1`. But a key that several
/// inputs give under one name stays one field.
void number_repeated_names(std::vector<JoinInput>& inputs, const Config& place) {
  // Each name's place in the key, if it is from there.
  std::map<std::string, std::optional<std::ptrdiff_t>> taken;
  for (JoinInput& input : inputs) {
    input.fields = fields_of(input);
    for (auto& [name, from] : *input.fields) {
      const auto found = std::ranges::find(input.key, from);
      const auto part =
          found == input.key.end() ? std::nullopt : std::optional(found - input.key.begin());
      const auto [earlier, is_new] = taken.try_emplace(name, part);
      if (is_new || (part && earlier->second == part)) continue;
      for (int number = 0; taken.contains(name); ++number)
        name = message("{}{}", earlier->first, number);
      taken[name] = part;
      place.note(message("`{}` is taken, so that of `{}` is named `{}`.", earlier->first,
                         input.name, name));
    }
  }
}

Transform build_join(const StepSpec& step) {
  std::vector<JoinInput> inputs;
  inputs.reserve(step.inputs.size());
  for (std::size_t input = 0; input < step.inputs.size(); ++input) {
    inputs.push_back({.shape = step.inputs[input],
                      .name = step.input_names[input],
                      .key = join_key(step, step.input_names[input]),
                      .outer = is_outer(step, input),
                      .fields = join_fields(setting_for(step, "fields", input))});
  }
  number_repeated_names(inputs, step.config);
  return plan_join(step.name, inputs);
}

}  // namespace

void add_join_steps(Catalogue& catalogue) {
  using enum Option::Type;
  catalogue.add(
      {.name = "GroupByKey",
       .summary = "Lists the rows of each key and window.",
       .options = {{"key", texts, "The fields to group by.", kRequired},
                   {"value", text, "The field to list. By default, a record of all but the key."},
                   {"as", text, "The name of the list. By default `values`."}},
       .build = build_group_by_key});
  catalogue.add(
      {.name = "CoGroupByKey",
       .summary = "Lists the rows of each key and window, with a list named after each input.",
       .options = {{"key", any, "The fields to group by, or a map from each input to its own.",
                    kRequired},
                   {"value", any,
                    "The field to list, or a map from each input to its own. By default, a record "
                    "of all but the key."}},
       .inputs = StepType::Inputs::several,
       .build = build_co_group_by_key});
  catalogue.add(
      {.name = "Join",
       .summary = "Joins the rows of several inputs that share a key and a window.",
       .options = {{"equalities", any,
                    "A field that every input has, or a list of such fields or of maps from each "
                    "input to its field.",
                    kRequired},
                   {"type", any,
                    "`inner` (the default), `left`, `right`, `outer`, or `{outer: [inputs]}`."},
                   {"fields", map,
                    "For each input, a list of its fields to keep, or a map from new names to "
                    "them. By default, all."}},
       .inputs = StepType::Inputs::several,
       .build = build_join});
}

}  // namespace millrace
