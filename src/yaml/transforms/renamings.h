#pragma once

#include <vector>

#include "yaml/config.h"

namespace millrace {

/// Reads a map from one name to another, or a list of names that each stand for themselves.
template <class Pair>
std::vector<Pair> renamings_in(const Config& option) {
  std::vector<Pair> pairs;
  if (option.is_map()) {
    for (const Config::Entry& entry : option.entries())
      pairs.push_back({entry.key, entry.value.text()});
  } else {
    for (const std::string& name : option.texts()) pairs.push_back({name, name});
  }
  return pairs;
}

}  // namespace millrace
