#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/operator.h"
#include "model/window_assigner.h"
#include "operators/grouping/contents.h"
#include "operators/grouping/pane_writer.h"

namespace millrace {

/// The keyed operator of every grouping step. It runs each group's trigger, emits and retracts its
/// panes, and says when it has expired. A subclass decides only how groups are found and stored.
///
/// In this class a `key` is the bytes of the Key that a group is stored under.
class PaneEngine : public Operator {
 public:
  void process(int input, Batch batch, Output& out) final;
  Progress advance(Timestamp watermark, Output& out) final;

 protected:
  /// `suffix_bytes` is how much follows the key's fields in a stored Key.
  PaneEngine(std::shared_ptr<const GroupingPlan> plan, const Tables& tables,
             std::size_t suffix_bytes);

  virtual StateTable& table() = 0;
  /// Calls enqueue() and notice() for each row and each of its groups.
  virtual void route(const Batch& batch) = 0;
  /// Calls wake() for the entry's groups that are due, and erases those that have expired.
  virtual void attend(Slot slot) = 0;
  /// Has contents() read the group's pane.
  virtual void read_pane(const Group& group, std::string_view key);

  /// Starts a window in a default Group.
  void open(Group& group, std::string_view key, Window window);
  /// Rows are added in bulk, so the group must stay where it is until add_queued().
  void enqueue(Group& group, RowId row) {
    queued_rows_.push_back(row);
    queued_groups_.push_back(&group);
  }
  void add_queued();
  /// Whether the group's trigger needs to hear of another row.
  bool listens(const Group& group) const { return !group.pending || plan_->trigger.counts_rows(); }
  /// Tells the trigger of a row, which may fire it. Returns when to wake the group.
  Due notice(Group& group, std::string_view key);
  /// Makes a dead letter of a row that came after its window's trigger had finished.
  void turn_away(RowId row, Window window);
  /// Emits a pane if it is time to. Returns when to wake the group next, or nothing if it has
  /// expired and must be erased.
  std::optional<Due> wake(Group& group, std::string_view key);

  std::string key_json(std::string_view key) const;
  /// `noun` is "window" or "slice".
  std::string group_json(const Group& group, std::string_view noun);

  /// Counts work against the turn. Returns whether there is room for more.
  bool spend(int work) { return (budget_ -= work) > 0; }

  const GroupingPlan& plan() const { return *plan_; }
  WindowAssigner& assigner() { return assigner_; }
  Contents& contents() { return contents_; }
  Output& out() { return *out_; }
  Timestamp watermark() const { return watermark_; }
  Timestamp now() const { return now_; }

 private:
  void begin_call(Output& out);
  bool attend_due(Domain domain, Timestamp limit);
  void fire_if_ready(Group& group, std::string_view key);
  void emit(Group& group, std::string_view key, Pane pane);
  void retract(Group& group, Timestamp stamp);
  void reject_pane(const Group& group, std::string_view key, std::string_view reason);
  std::string_view key_fields(std::string_view key) const {
    return key.substr(1, key.size() - 1 - suffix_bytes_);
  }

  std::shared_ptr<const GroupingPlan> plan_;
  std::size_t suffix_bytes_;
  WindowAssigner assigner_;
  BagStore bags_;
  Contents contents_;
  PaneFunction pane_function_;
  PaneWriter writer_;
  std::string pane_rows_;

  Timestamp watermark_ = kBeginningOfTime;
  /// The last watermark whose timers have all fired. A pane of a window that ended by then is late.
  Timestamp settled_ = kBeginningOfTime;
  /// What advance() last returned.
  Timestamp reported_ = kBeginningOfTime;

  // These last for one call.
  Output* out_ = nullptr;
  Timestamp now_;
  int budget_ = 0;
  int input_ = 0;
  Batch batch_;
  Rows queued_rows_;
  std::vector<Group*> queued_groups_;
  std::vector<Rejection> rejections_;
};

/// Makes dead letters of rows that the step had accepted. A row may be named more than once.
void reject_accepted(const Batch& batch, std::vector<Rejection> rejections, Output& out);

/// "[2026-03-20T10:00:00Z, 2026-03-20T11:00:00Z)", or "global".
std::string format_window(Window window);

/// The last column of a batch that was combined before the exchange: each row's Group, encoded.
const std::shared_ptr<arrow::Field>& combined_field();

}  // namespace millrace
