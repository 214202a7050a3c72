#pragma once

#include "operators/grouping/pane_engine.h"
#include "state/state_map.h"

namespace millrace {

/// For windows that never merge: each key and window is an entry of state.
class WindowOperator : public PaneEngine {
 public:
  WindowOperator(const std::shared_ptr<const GroupingPlan>& plan, const Tables& tables)
      : WindowOperator(plan, tables, plan->window_bytes) {}

  void inspect(const std::function<void(const StateEntry&)>& visit) override;

 protected:
  WindowOperator(const std::shared_ptr<const GroupingPlan>& plan, const Tables& tables,
                 std::size_t suffix_bytes);

  StateTable& table() override { return groups_; }
  void route(const Batch& batch) override;
  void attend(Slot slot) override;
  /// What the entry with this key is, for inspect().
  virtual std::string_view noun(std::string_view /*key*/) const { return "window"; }

  /// The slot's group, opened if it is new.
  Group& group_at(Slot slot, Window window) {
    const bool is_new = !groups_.has(slot);
    Group& group = groups_.edit(slot);
    if (is_new) open(group, groups_.key(slot), window);
    return group;
  }
  void notice_at(Slot slot, Group& group) {
    if (listens(group)) groups_.set_due(slot, notice(group, groups_.key(slot)));
  }

  StateMap<Group, GroupCodec>& groups() { return groups_; }

 private:
  StateMap<Group, GroupCodec> groups_;
};

}  // namespace millrace
