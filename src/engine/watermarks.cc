#include "engine/watermarks.h"

#include <algorithm>
#include <ranges>

#include "millrace/bytes.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// A live partition is caught up between any two writes, which must not count as idleness.
constexpr Duration kIdleAfter = 2s;

}  // namespace

Timestamp Watermarks::of_partition(PartitionId partition) const {
  const auto found = partitions_.find(partition);
  return found == partitions_.end() ? source_ : std::max(source_, found->second.watermark);
}

const Spell& Watermarks::observe(const Backlog& backlog, Timestamp now, bool caught_up) {
  if (backlog.watermark) raise(*backlog.watermark);
  for (const PartitionId partition : backlog.gone) partitions_.erase(partition);
  std::erase_if(last_ready_, [&](const auto& active) {
    return bounded_ || caught_up || now - active.second >= kIdleAfter;
  });
  for (const PartitionId partition : backlog.ready) last_ready_[partition] = now;

  Spell spell{.unopened = backlog.unopened};
  spell.active.assign_range(last_ready_ | std::views::keys);
  const bool all_idle = is_all_idle(spell);
  if (all_idle) spell.idle = std::max(Duration{0}, now - all_idle_at_.value_or(now));
  all_idle_at_ = all_idle ? std::optional(now) : std::nullopt;
  pass(spell);
  return spell_;
}

void Watermarks::pass(const Spell& spell) {
  spell_ = spell;
  if (!max_delay_) return;
  follow_active_partitions();
  furthest_ = std::max(furthest_, others_.furthest);
  if (is_all_idle(spell) && furthest_ != kBeginningOfTime && source_ != kEndOfTime) {
    raise(furthest_);
    raise(source_ + spell.idle);
  }
}

bool Watermarks::is_all_idle(const Spell& spell) const {
  return !bounded_ && !spell.unopened && spell.active.empty() && others_.least == kEndOfTime;
}

Watermarks::Standing Watermarks::standing() const {
  Timestamp least = spell_.unopened ? source_ : kEndOfTime;
  for (const PartitionId partition : spell_.active)
    least = std::min(least, of_partition(partition));
  return {least, furthest_};
}

void Watermarks::follow_active_partitions() {
  const Timestamp least = std::min(standing().least, others_.least);
  if (least != kEndOfTime) raise(least);
}

std::vector<Timestamp> Watermarks::pass(PartitionId partition,
                                        std::span<const Timestamp> event_times, Timestamp arrival) {
  Timestamp watermark = of_partition(partition);
  std::vector<Timestamp> judged(event_times.size(), watermark);
  if (!max_delay_) return judged;
  for (std::size_t row = 0; row < event_times.size(); ++row) {
    judged[row] = watermark;
    if (event_times[row] <= arrival + kPlausibleSkew) {
      watermark = std::max(watermark, std::min(event_times[row], arrival) - *max_delay_);
    }
  }
  partitions_[partition].watermark = watermark;
  furthest_ = std::max(furthest_, watermark);
  follow_active_partitions();
  return judged;
}

std::int64_t Watermarks::skip_lines(PartitionId partition, std::int64_t lines) {
  return (partitions_[partition].lines += lines) - lines;
}

std::string Watermarks::snapshot() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.fixed(source_);
  for (const auto& [id, partition] : partitions_) {
    out.varint(id);
    out.fixed(partition.watermark);
    out.varint(partition.lines);
  }
  return bytes;
}

void Watermarks::restore(std::string_view snapshot) {
  ByteReader in(snapshot);
  source_ = in.fixed<Timestamp>();
  while (!in.done()) {
    Partition& partition = partitions_[in.varint()];
    partition.watermark = in.fixed<Timestamp>();
    partition.lines = static_cast<std::int64_t>(in.varint());
    furthest_ = std::max(furthest_, partition.watermark);
  }
}

std::string Watermarks::unite(std::span<const std::string> snapshots) {
  Watermarks whole(false, std::nullopt);
  whole.source_ = kEndOfTime;
  for (const std::string& snapshot : snapshots) {
    Watermarks share(false, std::nullopt);
    share.restore(snapshot);
    whole.source_ = std::min(whole.source_, share.source_);
    // A share still knows where the others' partitions stood when it began.
    for (const auto& [id, partition] : share.partitions_) {
      Partition& latest = whole.partitions_[id];
      latest = {std::max(latest.watermark, partition.watermark),
                std::max(latest.lines, partition.lines)};
    }
  }
  return whole.snapshot();
}

}  // namespace millrace
