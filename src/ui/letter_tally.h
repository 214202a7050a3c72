#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"

namespace millrace::ui {

/// Counts dead letters by reason and keeps the latest few of each, in bounded memory. Any thread
/// may call it.
class LetterTally {
 public:
  struct Sample {
    std::string reason;
    /// The source's bytes, or else the row as JSON.
    std::string text;
    bool is_cut = false;
    std::string source;
    std::optional<std::int64_t> position;
    Timestamp failed_at;
  };
  /// Letters whose reasons differ only in their numbers and in what they quote.
  struct Group {
    std::string step;
    std::string kind;
    /// It takes the letters of a step and kind that has too many groups for each to have its own.
    bool is_rest = false;
    std::int64_t count = 0;
    /// The newest first.
    std::deque<Sample> samples;
  };

  void add(std::string_view step, const Batch& letters);
  /// In the order that they first came, so that a group keeps its number.
  std::vector<Group> groups() const;

 private:
  std::size_t group_for(std::string_view step, std::string_view kind, const std::string& pattern);

  mutable std::mutex mutex_;
  std::vector<Group> groups_;
  /// By step and kind, then by pattern.
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::size_t>> numbers_;
};

}  // namespace millrace::ui
