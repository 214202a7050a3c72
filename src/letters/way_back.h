#pragma once

#include <string>

#include "letters/from_raw.h"

namespace millrace {

/// Decides how letters get back to the step at which they failed: from their bytes wherever that
/// can be done, since then the whole of the mended pipeline has its say, and else from `element`.
class WayBack {
 public:
  explicit WayBack(const Graph& graph) : graph_(graph), from_raw_(graph) {}

  /// Equal for letters that are Alike.
  static std::string likeness(const Returning& each);

  /// `from_any_source` takes letters of files or topics that the pipeline does not name.
  Rebuilt rebuild(Alike letters, bool from_any_source);

 private:
  std::vector<StepId> sources_of(StepId target, const Letter& letter, bool any) const;

  const Graph& graph_;
  FromRaw from_raw_;
};

}  // namespace millrace
