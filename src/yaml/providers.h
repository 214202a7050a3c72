#pragma once

#include <map>
#include <string>
#include <vector>

#include "yaml/config.h"

namespace millrace {

/// The types of step that a file defines under `providers`, in terms of other steps.
class Providers {
 public:
  Providers() = default;
  /// `path` is the file that holds `list`. Throws PipelineError.
  Providers(const Config& list, const std::string& path);

  bool has(const std::string& type) const { return definitions_.contains(type); }
  /// The step that `step` stands for, with the same name and input. Throws PipelineError.
  Config expand(const Config& step) const;

  /// Every definition, as JSON.
  std::string identity() const;

 private:
  struct Definition {
    Config spec;
    /// Of the file that holds it.
    std::string folder;
  };

  void add(const Config& list, const std::string& path, int depth);
  void include(const Config& file, const std::string& folder, int depth);

  std::map<std::string, Definition> definitions_;
};

}  // namespace millrace
