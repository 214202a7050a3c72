#pragma once

#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

struct GroupedInput {
  Shape shape;
  /// The field that lists this input's values.
  std::string name = "values";
  /// Of the same types in every input. The first input's names are the output's.
  std::vector<std::string> key;
  /// The field to list. If empty, each value is a record of the fields outside the key.
  std::string value;
};

/// A row for each pane of each key and window: the key's fields, then a list for each input. With
/// one input this is Beam's GroupByKey, and with more its CoGroupByKey. NULL keys match.
Transform plan_group_by_key(const std::string& step, const std::vector<GroupedInput>& inputs);

}  // namespace millrace
