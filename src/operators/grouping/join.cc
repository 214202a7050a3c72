#include "operators/grouping/join.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "operators/grouping/contents.h"

namespace millrace {
namespace {

struct Side {
  bool outer;
  /// A row of NULLs.
  std::string absent;
};

/// Writes the key, then one row of each input, for every such combination.
std::int64_t write_matches(const std::vector<Side>& sides, std::string_view key,
                           const Contents& pane, std::string& out) {
  std::vector<std::vector<std::string_view>> rows;
  bool all_match = true;
  bool outer_has_rows = false;
  for (const Side& side : sides) {
    auto& own = rows.emplace_back(pane.collected(rows.size()));
    all_match &= !own.empty();
    outer_has_rows |= side.outer && !own.empty();
    if (own.empty()) own.emplace_back(side.absent);
  }
  if (!all_match && !outer_has_rows) return 0;

  std::vector<std::size_t> chosen(sides.size());
  for (std::int64_t count = 1;; ++count) {
    out.append(key);
    for (std::size_t side = 0; side < sides.size(); ++side) out.append(rows[side][chosen[side]]);
    check_pane_size(out.size());
    std::size_t side = sides.size();
    while (side > 0 && ++chosen[side - 1] == rows[side - 1].size()) chosen[--side] = 0;
    if (side == 0) return count;
  }
}

/// The place in the key of a field that more than one input gives from there, under one name.
std::optional<int> shared_key_field(const std::vector<JoinInput>& inputs, const std::string& name) {
  for (int place = 0; place < std::ssize(inputs.front().key); ++place) {
    const auto gives_it = [&](const JoinInput& input) {
      return std::ranges::any_of(fields_of(input), [&](const JoinInput::Field& field) {
        return field.name == name && field.from == input.key[place];
      });
    };
    if (std::ranges::count_if(inputs, gives_it) > 1) return place;
  }
  return std::nullopt;
}

}  // namespace

std::vector<JoinInput::Field> fields_of(const JoinInput& input) {
  if (input.fields) return *input.fields;
  std::vector<JoinInput::Field> fields;
  for (const std::string& name : input.shape.schema->field_names()) fields.push_back({name, name});
  return fields;
}

Transform plan_join(const std::string& step, const std::vector<JoinInput>& inputs) {
  if (inputs.size() < 2) throw PipelineError("a join needs at least two inputs.", "input");
  Grouping grouping{.step = step,
                    .nulls_match = false,
                    .rows_can_vanish = std::ranges::any_of(inputs, &JoinInput::outer)};
  for (const JoinInput& input : inputs) {
    if (input.key.empty()) throw PipelineError(message("`{}` has no key to join on.", input.name));
    grouping.inputs.push_back({input.shape, field_indices(*input.shape.schema, input.key)});
  }

  arrow::FieldVector written = grouping.key_schema()->fields();
  std::vector<Side> sides;
  for (const JoinInput& input : inputs) {
    Aggregate rows{.name = input.name, .input = static_cast<int>(sides.size()), .as_record = true};
    for (const auto& [name, from] : fields_of(input)) {
      const int column = field_index(*input.shape.schema, from);
      const std::optional<int> place = shared_key_field(inputs, name);
      if (place && input.key[*place] == from) {
        written[*place] = written[*place]->WithName(name);
        if (!std::ranges::contains(grouping.shown, *place)) grouping.shown.push_back(*place);
        continue;
      }
      rows.columns.push_back(column);
      grouping.shown.push_back(static_cast<int>(written.size()));
      written.push_back(arrow::field(name, input.shape.schema->field(column)->type()));
    }
    sides.push_back({input.outer, std::string(rows.columns.size(), '\0')});
    grouping.aggregates.push_back(std::move(rows));
  }
  if (grouping.shown.empty()) throw PipelineError("the join would have no fields.", "fields");

  arrow::FieldVector shown;
  for (const int column : grouping.shown) shown.push_back(written[column]);
  check_unique_names(arrow::Schema(shown),
                     "Rename them before the join, or under `fields` in YAML.");
  grouping.written = arrow::schema(std::move(written));
  grouping.make_pane_function = [sides]() -> PaneFunction {
    return std::bind_front(write_matches, sides);
  };
  return plan_grouping(std::move(grouping));
}

}  // namespace millrace
