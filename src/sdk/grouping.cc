#include "millrace/grouping.h"

#include <ranges>

#include "operators/grouping/group_by_key.h"
#include "operators/grouping/join.h"
#include "operators/grouping/window_into.h"
#include "operators/grouping/windowing_info.h"
#include "sdk/builder.h"

namespace millrace::detail {

Node add_window_into(Node input, const Windowing& windowing) {
  return apply_to(input, "WindowInto",
                  [&](const Shape& shape) { return plan_window_into(shape, windowing); });
}

Node add_windowing_info(Node input, const std::vector<WindowField>& fields) {
  std::vector<WindowingField> added;
  added.reserve(fields.size());
  for (const auto& [field, info] : fields) added.push_back({field.name, info});
  return apply_to(input, "ExtractWindowingInfo",
                  [&](const Shape& shape) { return plan_windowing_info(shape, added); });
}

Node add_group_by_key(const std::vector<Node>& inputs, const std::vector<std::string>& names) {
  std::vector<GroupedInput> grouped;
  for (const auto [input, name] : std::views::zip(inputs, names)) {
    grouped.push_back({.shape = shape_of(input), .name = name, .key = {"key"}, .value = "value"});
  }
  return inputs.front().builder->apply(
      inputs.size() == 1 ? "GroupByKey" : "CoGroupByKey", inputs,
      [&](const std::string& step) { return plan_group_by_key(step, grouped); });
}

Node add_join(Node left, Node right, const Fields& on, const Fields& right_on, JoinType type) {
  const std::vector<JoinInput> inputs{
      {shape_of(left), "left", on.names, type == JoinType::left || type == JoinType::full},
      {shape_of(right), "right", right_on.names.empty() ? on.names : right_on.names,
       type == JoinType::right || type == JoinType::full}};
  return left.builder->apply("Join", {left, right},
                             [&](const std::string& step) { return plan_join(step, inputs); });
}

}  // namespace millrace::detail
