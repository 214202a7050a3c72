#include "yaml/outline.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/units.h"

namespace millrace {
namespace {

constexpr int kMaxSteps = 1000;
constexpr int kMaxOpenProviders = 16;

bool is_group(std::string_view type) { return type == "chain" || type == "composite"; }

std::string type_of(const Config& spec) {
  if (!spec["type"]) {
    spec.allow_keys({"type", "name", "input", "output", "config", "windowing", "transforms"});
    spec.fail("this step has no `type`.");
  }
  return spec["type"].text();
}

void attend_to_beam_keys(const Config& step) {
  if (const Config providers = step["providers"]) {
    providers.fail("`providers` belongs at the top of the file, beside `pipeline`.");
  }
  if (const Config hints = step["resource_hints"]) {
    hints.note("`resource_hints` has no effect here: --threads and --memory size a job.");
  }
}

bool is_fed(const Outline& step) {
  return step.spec["input"] || step.previous != nullptr || (step.linked && is_fed(*step.parent));
}

/// As in Beam, a composite that has an input, and whose steps name none, is a chain.
bool is_implied_chain(const Outline& composite) {
  const auto names_input = [](const Config& step) { return static_cast<bool>(step["input"]); };
  return is_fed(composite) &&
         std::ranges::none_of(composite.spec["transforms"].items(), names_input) &&
         !composite.spec["source"] && !names_input(composite.spec["sink"]);
}

class Outliner {
 public:
  Outliner(const Catalogue& catalogue, const Providers& providers, Config project)
      : catalogue_(catalogue), providers_(providers), project_(std::move(project)) {}

  void fill_group(Outline& group, bool is_chain) {
    const Config& spec = group.spec;
    attend_to_beam_keys(spec);
    std::vector<std::string> keys{"type", "name",      "source",        "transforms",
                                  "sink", "windowing", "resource_hints"};
    if (group.parent != nullptr) keys.insert(keys.end(), {"input", "output"});
    if (is_chain) keys.emplace_back("extra_transforms");
    spec.allow_keys(keys);

    for (const char* key : {"source", "transforms", "sink"}) {
      for (const Config& step : spec[key].items()) {
        Outline& child = add_child(group, step);
        child.linked = is_chain;
        if (is_chain) child.previous = std::exchange(group.last, &child);
      }
    }
    if (group.children.empty()) spec.fail("there are no steps here. List them under `transforms`.");
    for (const Config& step : spec["extra_transforms"].items()) add_child(group, step);

    name_children(group);
    for (const auto& child : group.children) fill(*child);
  }

 private:
  Outline& add_child(Outline& group, const Config& spec) {
    if (++steps_ > kMaxSteps) {
      spec.fail(message("a pipeline can have {} steps at most.", format_count(kMaxSteps)));
    }
    return *group.children.emplace_back(std::make_unique<Outline>(
        Outline{.spec = spec, .written_type = type_of(spec), .parent = &group}));
  }

  /// A default name depends only on the unnamed steps of the same type before it, so that most
  /// edits leave every step its state.
  static void name_children(Outline& group) {
    std::set<std::string> taken;
    for (const auto& child : group.children) {
      const Config name = child->spec["name"];
      if (!name) continue;
      child->name = name.text();
      if (child->name.empty()) name.fail("a name cannot be empty.");
      if (child->name == "dead_letters" || (child->name == "input" && is_fed(group))) {
        name.fail(message("the name `{}` is reserved. Choose another.", child->name));
      }
      if (!taken.insert(child->name).second) {
        name.fail(message("two steps are named `{}`. Give each a name of its own.", child->name));
      }
    }
    for (const auto& child : group.children) {
      if (child->name.empty()) {
        const std::string& type = child->written_type;
        child->name = type;
        for (int n = 2; !taken.insert(child->name).second; ++n) {
          child->name = message("{}_{}", type, n);
        }
      }
      child->path = group.path.empty() ? child->name : message("{}/{}", group.path, child->name);
    }
  }

  void fill(Outline& step) {
    const Config& spec = step.spec;
    if (step.linked && !spec["input"].items().empty() && spec["input"].json() != "{}") {
      spec["input"].fail(
          "a step in a chain reads the one before it. Remove `input`, or move the step to the "
          "chain's `extra_transforms`.");
    }
    const std::string type = type_of(spec);
    if (providers_.has(type)) return fill_provided(step);
    if (is_group(type)) return fill_group(step, type == "chain" || is_implied_chain(step));
    step.type = &catalogue_.at(spec["type"]);
    attend_to_beam_keys(spec);
    for (const Config::Entry& entry : spec.entries()) {
      if (entry.key != "type" && entry.key != "windowing" &&
          std::ranges::contains(step.type->options, entry.key, &Option::name)) {
        entry.place.fail(message("`{}` belongs inside the step's `config`.", entry.key));
      }
    }
    spec.allow_keys({"type", "name", "input", "config", "windowing", "resource_hints"});
    if (project_)
      step.spec = spec.with("config", with_project(spec["config"], *step.type, project_));
  }

  void fill_provided(Outline& step) {
    if (++open_providers_ > kMaxOpenProviders) {
      step.spec["type"].fail(
          message("`{}` is defined by itself, or through more than {} providers.",
                  step.written_type, kMaxOpenProviders));
    }
    step.spec = providers_.expand(step.spec);
    fill(step);
    --open_providers_;
  }

  const Catalogue& catalogue_;
  const Providers& providers_;
  Config project_;
  int open_providers_ = 0;
  int steps_ = 0;
};

/// As in Beam, a type can stand for a name if only one step has it.
const Outline* find_child(const Outline& group, std::string_view name, const Config& reference) {
  std::vector<const Outline*> unnamed;
  std::vector<const Outline*> named;
  const Outline* numbered = nullptr;
  for (const auto& child : group.children) {
    const bool has_name{child->spec["name"]};
    if (has_name && child->name == name) return child.get();
    if (child->name == name) numbered = child.get();
    if (child->written_type == name) (has_name ? named : unnamed).push_back(child.get());
  }
  const std::vector<const Outline*>& matches = unnamed.empty() ? named : unnamed;
  if (matches.size() > 1) {
    reference.fail(
        message("{} steps are of the type {}. Give the one you mean a `name`, and use "
                "that.",
                matches.size(), name));
  }
  return matches.empty() ? numbered : matches.front();
}

const Outline* find_below(const Outline& group, std::string_view path, const Config& reference) {
  if (const Outline* child = find_child(group, path, reference)) return child;
  const std::size_t slash = path.find('/');
  if (slash == std::string_view::npos) return nullptr;
  const Outline* inner = find_child(group, path.substr(0, slash), reference);
  return inner == nullptr ? nullptr : find_below(*inner, path.substr(slash + 1), reference);
}

}  // namespace

Config with_project(const Config& config, const StepType& type, const Config& project) {
  const bool takes_one = std::ranges::contains(type.options, "project", &Option::name);
  return project && takes_one && !config["project"] ? config.with("project", project) : config;
}

std::unique_ptr<Outline> Outline::of_pipeline(const Config& pipeline, const Catalogue& catalogue,
                                              const Providers& providers, const Config& project) {
  auto root = std::make_unique<Outline>(
      Outline{.spec = pipeline.is_list() ? Config().with("transforms", pipeline) : pipeline});
  const Config type = root->spec["type"];
  Outliner(catalogue, providers, project)
      .fill_group(*root, type && type.choice({"chain", "composite"}) == 0);
  return root;
}

Outline::Reference Outline::find(const Config& reference, std::vector<std::string> others) const {
  const std::string written = reference.text();
  if (const Outline* step = find_below(*this, written, reference)) return {step, ""};
  const std::size_t dot = written.rfind('.');
  const std::string step_name = written.substr(0, dot);
  if (const Outline* step = find_below(*this, step_name, reference)) {
    return {step, written.substr(dot + 1)};
  }
  for (const auto& child : children) others.push_back(child->name);
  reference.fail(message("there is no step `{}`{}. {}", step_name,
                         path.empty() ? "" : message(" in `{}`", path),
                         did_you_mean(step_name, others)));
}

}  // namespace millrace
