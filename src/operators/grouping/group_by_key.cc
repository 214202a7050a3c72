#include "operators/grouping/group_by_key.h"

#include "base/text.h"
#include "operators/grouping/grouping.h"

namespace millrace {

Transform plan_group_by_key(const std::string& step, const std::vector<GroupedInput>& inputs) {
  Grouping grouping{.step = step};
  for (const GroupedInput& input : inputs) {
    const std::vector<int> key = field_indices(*input.shape.schema, input.key);
    Aggregate values{.name = input.name, .input = static_cast<int>(grouping.inputs.size())};
    values.read(*input.shape.schema, input.value, key);
    if (values.columns.empty()) {
      throw PipelineError(
          message("every field is in the key, so `{}` would list nothing. Name one as the `value`.",
                  input.name));
    }
    grouping.inputs.push_back({input.shape, key});
    grouping.aggregates.push_back(std::move(values));
  }
  return plan_grouping(std::move(grouping));
}

}  // namespace millrace
