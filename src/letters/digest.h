#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "letters/letter.h"

namespace millrace {

/// Counts letters by step, kind and reason, in bounded memory. Reasons that differ only in their
/// numbers or quoted values are one.
class Digest {
 public:
  struct Group {
    std::int64_t count = 0;
    /// The first few. There is always one.
    std::vector<Letter> samples;
    /// With `#` or `…` in place of values, if the letters' own reasons differ.
    std::string reason;
  };

  void add(const Letter& letter);

  std::int64_t count() const { return count_; }
  /// The largest first.
  std::vector<const Group*> groups() const;

 private:
  std::map<std::tuple<std::string, std::string, std::string>, Group> groups_;
  std::int64_t count_ = 0;
};

}  // namespace millrace
