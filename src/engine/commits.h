#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "engine/manifest.h"
#include "engine/round.h"

namespace millrace {

/// The epochs that sinks have prepared and not yet committed.
class Commits {
 public:
  /// What one destination is to commit, and what came of it.
  struct Attempt {
    Destination* destination;
    std::vector<Committable> epochs;
    std::vector<CommitCount> counts;
    /// Why it must be tried again, if it must.
    std::string unavailable;
    std::vector<Amendment> amendments;
    std::chrono::nanoseconds took{};

    void run();
  };

  void start(const Manifest& manifest);
  void attach(const std::string& step, Destination& destination);

  void prepared(const std::string& step, Epoch epoch, const Prepared& prepared);
  /// The checkpoint that ends `epoch` is durable, so its rows may be shown.
  void durable(Epoch epoch) { durable_ = epoch; }

  bool ready() const {
    return !pending_.empty() && std::max(pending_.front().epoch.epoch, amended_in_) <= durable_;
  }
  /// Everything that is durable. Under load that is several epochs, so commits grow with the load.
  std::vector<Attempt> attempts() const;
  /// Returns why any of them must be tried again, if one must.
  std::string record(const std::vector<Attempt>& attempts, Ledger& ledger);

  /// Nothing more is committed until a checkpoint has taken the amendments and is durable.
  bool needs_checkpoint() const { return !amendments_.empty(); }
  void hand_amendments(const Graph& graph, Round& checkpoint);
  void amend(const Committable& epoch);

  /// So much is waiting that the job should stop reading.
  bool full() const;
  std::int64_t pending_bytes(const std::string& step) const;
  /// The last epoch that every sink has committed.
  Epoch committed() const { return pending_.empty() ? durable_ : pending_.front().epoch.epoch - 1; }
  Epoch checkpointed() const { return durable_; }
  std::vector<Destination*> destinations() const;
  bool commits_to(const std::string& step, Destination* destination) const {
    return std::ranges::contains(destinations_, std::pair(step, destination));
  }
  void record_in(Manifest& manifest) const;

 private:
  struct Pending {
    Committable epoch;
    std::int64_t bytes = 0;
  };

  void record(const Attempt& attempt);

  std::vector<std::pair<std::string, Destination*>> destinations_;
  std::map<std::string, Epoch> committed_;
  std::vector<Pending> pending_;
  Epoch durable_ = 0;
  std::vector<Amendment> amendments_;
  Epoch amended_in_ = 0;
};

}  // namespace millrace
