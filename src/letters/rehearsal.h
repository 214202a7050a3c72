#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/round.h"

namespace millrace {

/// What a source makes of records that it has decoded again, as it would in a round.
Yield yield_of_source(const Graph& graph, StepId source, Decoded records);

/// Takes records from a source to the inputs of one later step, through operators of its own, so
/// that no other branch, no state and no ledger learns of it. A Deduplicate lets them by: it has
/// passed each once already.
class Rehearsal {
 public:
  /// What became of one record.
  struct Fate {
    struct Arrival {
      std::size_t batch;
      RowId row;
    };
    std::vector<Arrival> arrivals;
    /// Some step made several rows of it.
    bool forked = false;
    /// How it left the way, unless it was filtered.
    std::string detour;
    /// What each Deduplicate would know it by.
    std::string keys;
  };

  struct Result {
    /// Each with the number of the step's input.
    std::vector<std::pair<int, Batch>> batches;
    /// By RecordId.
    std::vector<Fate> fates;
  };

  Rehearsal(const Graph& graph, StepId source, StepId target);

  /// The steps between the two. It can run only if none holds state, but for Deduplicate.
  const std::vector<StepId>& way() const { return way_; }
  /// No record can arrive as more than one row.
  bool is_one_to_one() const;

  Result run(Decoded records);

 private:
  bool leads_on(Stream stream) const;
  void note(StepId id, Yield& yield, std::vector<Fate>& fates) const;

  const Graph& graph_;
  StepId source_;
  StepId target_;
  std::vector<StepId> way_;
  std::map<StepId, std::unique_ptr<Operator>> operators_;
};

}  // namespace millrace
