#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/round.h"

namespace millrace {

/// The name under which Commits and the checkpoint know the removal of retried letters.
inline constexpr auto kRetriedLetters = "dead_letters/retried";

/// Takes retried letters out of their store by the protocol of every sink: the checkpoint that has
/// their rows has their ids too, as a token, and committing that removes them.
class Retries final : public Destination {
 public:
  explicit Retries(const Graph& graph) : graph_(graph) {}

  /// Once the round of the retry is in the ledger: undoes the letters' first entries there, so
  /// that it reads as if they had had their new verdicts from the start.
  void retired(const Round& round, Ledger& ledger);
  /// Ends the epoch. Nothing if no letter was retried in it.
  std::optional<Prepared> prepare();

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override;

 private:
  const Graph& graph_;
  std::string token_;
};

/// With the letters that retries have taken back counted again, so that no figure ever falls.
Account as_it_happened(Account account);

/// A Deduplicate without `within`, whose state no watermark ever ends.
bool remembers_for_good(const Step& step);

/// The steps that keep their state past the job's end, so that a retry can still be deduplicated:
/// those that remember for good, if a letter that can be retried may yet come to them.
std::vector<std::string> steps_to_outlast(const Graph& graph, const Ledger& ledger);

/// Retried rows, as if they arrived now on a stream of this shape whose watermark is `watermark`.
Batch arriving_now(Batch rows, const Shape& shape, Timestamp watermark);

/// Makes late dead letters of rows that come to a keyed step after the end of its input.
void reject_after_end(const Batch& rows, Output& out);

}  // namespace millrace
