#include "letters/retry_letters.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "host/clock.h"
#include "letters/way_back.h"

namespace millrace {
namespace {

using Tally = boost::unordered_flat_map<std::uint64_t, std::int64_t>;

/// Equal for letters of one record.
std::uint64_t record_of(const Letter& letter) {
  return hash_bytes(message("{} {}", letter.position.value_or(0), letter.source.value_or("")));
}

class Retrier {
 public:
  Retrier(LocalRunner& runner, const Graph& graph, const RetryRequest& request)
      : runner_(runner), store_(require_letter_store(graph)), request_(request), way_back_(graph) {
    if (request.edits) edits_ = parse_edits(*request.edits);
  }

  RetryOutcome run() && {
    // The store must be rid of what an interrupted retry has fed in.
    runner_.flush();
    store_.remove_letters({});
    began_at_ = runner_.status().began_at;
    choose();

    const Timestamp start = system_time();
    read_letters(store_, request_.filter, std::bind_front(&Retrier::feed, this));
    if (outcome_.retried == 0) return std::move(outcome_);
    runner_.flush();
    // What a sink rejects becomes a letter one checkpoint later.
    runner_.flush();
    find_new_letters(start);
    return std::move(outcome_);
  }

 private:
  /// Counts the copies of each letter. They share an id, so they leave the store together, and
  /// must go back in one round.
  void choose() {
    std::set<LetterId> unseen(std::from_range, std::views::keys(edits_));
    read_letters(store_, {}, [&](const std::vector<Letter>& letters) {
      for (const Letter& letter : letters) {
        unseen.erase(letter.id);
        if (request_.edits && !edits_.contains(letter.id)) continue;
        if (!request_.filter.matches(letter)) continue;
        const bool is_asked_for = letter.failed_at >= began_at_ || request_.earlier_runs;
        ++(is_asked_for ? chosen_[letter.id] : outcome_.of_earlier_runs);
      }
    });
    outcome_.gone = std::ssize(unseen);
  }

  Edit edit_of(const Letter& letter) const {
    const auto found = edits_.find(letter.id);
    Edit edit = found == edits_.end() ? Edit{} : found->second;
    if (edit.raw == letter.raw) edit.raw.reset();
    if (edit.element == letter.element) edit.element.reset();
    return edit;
  }

  void feed(const std::vector<Letter>& letters) {
    std::map<std::string, std::size_t> places;
    std::vector<std::vector<Returning>> groups;
    for (const Letter& letter : letters) {
      const auto copies = chosen_.find(letter.id);
      if (copies == chosen_.end()) continue;
      const Returning returning{letter, edit_of(letter)};
      const auto [place, is_new] = places.try_emplace(WayBack::likeness(returning), groups.size());
      std::vector<Returning>& group = is_new ? groups.emplace_back() : groups[place->second];
      group.insert(group.end(), copies->second, returning);
      chosen_.erase(copies);
    }
    for (const std::vector<Returning>& group : groups) send(group);
  }

  void send(Alike letters) {
    Rebuilt rebuilt = way_back_.rebuild(letters, request_.earlier_runs);
    for (std::size_t index = 0; index < letters.size(); ++index) {
      const Letter& letter = letters[index].letter;
      const std::string& obstacle = rebuilt ? rebuilt->obstacles[index] : rebuilt.error();
      if (!obstacle.empty()) {
        Letter untouched = letter;
        untouched.reason = obstacle;
        outcome_.untouched.add(untouched);
        continue;
      }
      rebuilt->retry.letters.push_back(letter.id);
      const auto* const kind = std::ranges::find(kFailureNames, letter.kind);
      if (letter.failed_at >= began_at_ && kind != kFailureNames.end()) {
        ++rebuilt->retry.in_ledger[kind - kFailureNames.begin()];
      }
      ++retried_[record_of(letter)];
      ++outcome_.retried;
    }
    if (rebuilt && !rebuilt->retry.letters.empty()) runner_.retry(std::move(rebuilt->retry));
  }

  void find_new_letters(Timestamp since) {
    outcome_.passed = outcome_.retried;
    read_letters(store_, {}, [&](const std::vector<Letter>& letters) {
      for (const Letter& letter : letters) {
        const auto retried = retried_.find(record_of(letter));
        if (letter.failed_at < since || retried == retried_.end()) continue;
        outcome_.new_letters.add(letter);
        if (retried->second-- > 0) --outcome_.passed;
      }
    });
  }

  LocalRunner& runner_;
  const LetterStore& store_;
  const RetryRequest& request_;
  WayBack way_back_;
  std::map<LetterId, Edit> edits_;
  Timestamp began_at_;
  /// How many letters of each id are yet to be fed, and how many of each record have been.
  Tally chosen_;
  Tally retried_;
  RetryOutcome outcome_;
};

}  // namespace

RetryOutcome retry_letters(LocalRunner& runner, const Graph& graph, const RetryRequest& request) {
  return Retrier(runner, graph, request).run();
}

}  // namespace millrace
