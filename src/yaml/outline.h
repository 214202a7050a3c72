#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "yaml/catalogue.h"
#include "yaml/config.h"
#include "yaml/providers.h"

namespace millrace {

/// A step, a chain or a composite as the file nests them, named but not yet built. The root is the
/// pipeline itself.
struct Outline {
  /// A step's output, as in `input: Step.port`.
  struct Reference {
    const Outline* step;
    std::string port;
  };

  /// For a type that a provider defines, what it stands for.
  Config spec;
  std::string written_type;
  /// Its `name`, or else its type, with `_2`, `_3` and so on for later ones of that type.
  std::string name;
  /// With the names of the groups around it: "Overs/Combine". Empty for the root.
  std::string path;
  /// Null for a chain or a composite.
  const StepType* type = nullptr;

  const Outline* parent = nullptr;
  std::vector<std::unique_ptr<Outline>> children;
  /// A chain's last link.
  const Outline* last = nullptr;
  /// It is a link of a chain, so it reads `previous`, or the chain's input if that is null.
  bool linked = false;
  const Outline* previous = nullptr;

  /// Throws PipelineError. The catalogue must outlive the result. `project` goes to each step that
  /// takes one and names none.
  static std::unique_ptr<Outline> of_pipeline(const Config& pipeline, const Catalogue& catalogue,
                                              const Providers& providers, const Config& project);

  /// The step that `reference` names among the children, or deeper with slashes. `others` are
  /// further names to suggest if there is none.
  Reference find(const Config& reference, std::vector<std::string> others = {}) const;
};

/// A step's `config` with the pipeline's `project`, if its type takes one and it names none.
Config with_project(const Config& config, const StepType& type, const Config& project);

}  // namespace millrace
