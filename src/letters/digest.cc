#include "letters/digest.h"

#include <algorithm>

#include "data/reason_pattern.h"

namespace millrace {
namespace {

constexpr std::size_t kSamples = 3;
constexpr std::size_t kMostGroups = 1000;

}  // namespace

void Digest::add(const Letter& letter) {
  std::tuple key{letter.step, letter.kind, reason_pattern(letter.reason)};
  if (groups_.size() >= kMostGroups && !groups_.contains(key)) std::get<2>(key) = "other reasons";
  Group& group = groups_[key];
  if (group.count++ == 0) group.reason = letter.reason;
  if (letter.reason != group.reason) group.reason = std::get<2>(key);
  if (group.samples.size() < kSamples) group.samples.push_back(letter);
  ++count_;
}

std::vector<const Digest::Group*> Digest::groups() const {
  std::vector<const Group*> sorted;
  sorted.reserve(groups_.size());
  for (const auto& [key, group] : groups_) sorted.push_back(&group);
  std::ranges::stable_sort(sorted, std::greater{}, &Group::count);
  return sorted;
}

}  // namespace millrace
