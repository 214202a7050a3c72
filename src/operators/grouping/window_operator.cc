#include "operators/grouping/window_operator.h"

namespace millrace {

WindowOperator::WindowOperator(const std::shared_ptr<const GroupingPlan>& plan,
                               const Tables& tables, std::size_t suffix_bytes)
    : PaneEngine(plan, tables, suffix_bytes), groups_(tables("windows"), {plan.get()}) {}

void WindowOperator::route(const Batch& batch) {
  constexpr std::size_t kLookAhead = 8;
  const std::span<const RowId> rows = batch.rows();
  const std::vector<Slot> slots = groups_.locate(*batch.keys, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + kLookAhead < rows.size()) {
      const Group& soon = groups_.get(slots[i + kLookAhead]);
      __builtin_prefetch(&soon);
      __builtin_prefetch(&soon.extras);
    }
    Group& group = group_at(slots[i], (*batch.windows)[rows[i]]);
    if (group.finished) [[unlikely]] {
      turn_away(rows[i], group.window);
      continue;
    }
    enqueue(group, rows[i]);
    notice_at(slots[i], group);
  }
}

void WindowOperator::attend(Slot slot) {
  const std::optional<Due> due = wake(groups_.edit(slot), groups_.key(slot));
  due ? groups_.set_due(slot, *due) : groups_.erase(slot);
}

void WindowOperator::inspect(const std::function<void(const StateEntry&)>& visit) {
  groups_.for_each([&](Key key, const Group& group, Due due, Tier tier) {
    visit({key_json(key.bytes), group_json(group, noun(key.bytes)), due, tier});
  });
}

}  // namespace millrace
