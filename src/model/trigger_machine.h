#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/windowing.h"

namespace millrace {

/// Runs a trigger. It never changes: what it knows about one window is in that window's cells, one
/// for each node of the tree, which start as zeros.
class TriggerMachine {
 public:
  using Cell = std::uint64_t;

  /// What a trigger can see of time.
  struct Moment {
    /// The watermark has reached the window's end.
    bool past_end;
    Timestamp now;
  };

  explicit TriggerMachine(const Windowing& windowing);

  std::size_t cells() const { return nodes_.size(); }

  /// It must be told of every row, and asked after each. Otherwise only the first row since it
  /// last fired matters.
  bool counts_rows() const { return counts_rows_; }
  /// Some part of it waits for processing time.
  bool reads_clock() const { return reads_clock_; }
  /// It can fire before the watermark reaches the window's end.
  bool fires_early() const { return fires_early_; }
  /// A window can have more than one pane with rows in it.
  bool fires_again() const { return fires_again_; }
  /// It can finish while its window still takes rows.
  bool finishes_early() const { return finishes_early_; }

  void on_row(Cell* cells, Timestamp now) const { on_row(0, cells, now); }
  bool ready(const Cell* cells, Moment moment) const { return ready(0, cells, moment); }
  /// Only when ready(). Returns whether the trigger has finished.
  bool fire(Cell* cells, Moment moment) const { return fire(0, cells, moment); }
  /// The first time later than `after` at which the clock could make it ready.
  std::optional<Timestamp> next_deadline(const Cell* cells, Timestamp after) const;

  /// For windows that merge: counts add up, and the earlier deadline stands.
  void merge(Cell* into, const Cell* from) const;
  /// The window has grown past the watermark, so it waits for the watermark again.
  void reopen(Cell* cells) const;

 private:
  /// In preorder: a node's subtree is the nodes from it up to `end`.
  struct Node {
    Trigger::Kind kind;
    std::int64_t count = 0;
    Duration delay{};
    int end = 0;
    std::vector<int> parts;
  };

  int add(const Trigger& trigger);
  /// The part of a `watermark` or an `each` that is listening, if any.
  std::optional<int> current_part(int node, const Cell* cells) const;
  void on_row(int node, Cell* cells, Timestamp now) const;
  bool ready(int node, const Cell* cells, Moment moment) const;
  bool fire(int node, Cell* cells, Moment moment) const;
  bool finishes_by_firing(int node, Cell* cells, Moment moment) const;
  void reset(int node, Cell* cells) const;

  std::vector<Node> nodes_;
  bool counts_rows_;
  bool reads_clock_;
  bool fires_early_;
  bool fires_again_;
  bool finishes_early_;
};

}  // namespace millrace
