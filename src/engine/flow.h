#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/round.h"

namespace millrace {

/// A step on every round's way. Its parts can run at the same time, and the next stage waits for
/// them all.
struct Stage {
  int parts = 1;
  /// Each part takes rounds one at a time and in order.
  bool ordered = false;
  /// It touches state, so it waits while an earlier round is taking a checkpoint.
  bool stateful = false;
  std::function<void(Round&, int part, int worker)> run;
};

/// Picks one of so many choices. The first is the one that most helps rounds to finish.
using Pick = std::function<std::size_t(std::size_t)>;

/// Moves rounds through stages. It only keeps track: a runner does the work, under whatever
/// threads it likes, and calls this under one lock.
class Flow {
 public:
  struct Work {
    const Stage* stage;
    Round* round;
    int part;
  };

  explicit Flow(std::vector<Stage> stages);

  void admit(Round round);
  /// Work that can start now, which the caller must do and then finish().
  std::optional<Work> take(const Pick& pick);
  void finish(const Work& work);
  /// The oldest round, if it has passed every stage.
  std::unique_ptr<Round> retire();

  std::size_t in_flight() const { return flights_.size(); }
  /// The newest round has not passed the first stage.
  bool admitting() const { return !flights_.empty() && flights_.back().stage == 0; }

 private:
  struct Flight {
    std::unique_ptr<Round> round;
    std::int64_t number;
    std::size_t stage = 0;
    std::vector<bool> started;
    int unfinished = 0;
  };

  void enter(Flight& flight, std::size_t stage);

  std::vector<Stage> stages_;
  /// For each part of each stage, how many rounds it has finished.
  std::vector<std::vector<std::int64_t>> finished_;
  std::deque<Flight> flights_;
  std::int64_t admitted_ = 0;
};

}  // namespace millrace
