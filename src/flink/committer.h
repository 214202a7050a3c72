#pragma once

#include <future>
#include <string>
#include <vector>

#include "engine/commits.h"

namespace millrace::flink {

/// Commits on a thread of its own, while the worker goes on taking parcels and barriers.
class Committer {
 public:
  Commits& commits() { return commits_; }

  /// If the sink is unavailable, it waits a little and returns false.
  bool try_to_open(Sink& sink, const SinkContext& context);
  /// Records a commit that has ended, and begins the next or lets go of locks.
  void carry_on(Ledger& ledger);
  /// Only while no commit is under way.
  void rest();

  /// So much could be committed that no more rows should be taken.
  bool is_behind() const { return commits_.full() && commits_.ready(); }
  bool is_done_with(Epoch epoch) const {
    return !under_way_.valid() && commits_.committed() == epoch;
  }
  const std::string& waiting_for() const { return waiting_for_; }

 private:
  Commits commits_;
  std::string waiting_for_;
  Timestamp retry_at_;
  Timestamp rest_at_ = kEndOfTime;
  std::future<std::vector<Commits::Attempt>> under_way_;
};

}  // namespace millrace::flink
