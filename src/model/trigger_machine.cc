#include "model/trigger_machine.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

using Cell = TriggerMachine::Cell;
using Kind = Trigger::Kind;

// Beside this bit, a `count` keeps its rows, a `processing_time` its deadline once it has one, and
// a `watermark` whether it has fired on time.
constexpr Cell kFinished = Cell{1} << 63;
constexpr Cell kFiredOnTime = 1;

bool finished(Cell cell) { return (cell & kFinished) != 0; }
Cell deadline_cell(Timestamp deadline) { return (deadline - kBeginningOfTime).count(); }
Timestamp deadline_of(Cell cell) { return kBeginningOfTime + Duration(cell); }

bool has_part(const Trigger& trigger, Kind kind) {
  return std::ranges::contains(trigger.parts, kind, &Trigger::kind);
}

bool has_count(const Trigger& trigger) {
  return trigger.kind == Kind::count || std::ranges::any_of(trigger.parts, has_count);
}

bool can_fire_early(const Trigger& trigger) {
  switch (trigger.kind) {
    case Kind::count:
    case Kind::processing_time: return true;
    case Kind::late: return false;
    case Kind::all: return std::ranges::all_of(trigger.parts, can_fire_early);
    case Kind::each: return can_fire_early(trigger.parts.front());
    default: return std::ranges::any_of(trigger.parts, can_fire_early);
  }
}

bool finishes_at_first_firing(const Trigger& trigger) {
  if (trigger.kind == Kind::first || trigger.kind == Kind::all ||
      trigger.kind == Kind::or_finally) {
    return std::ranges::all_of(trigger.parts, finishes_at_first_firing);
  }
  return trigger.parts.empty();
}

enum class Finish : std::uint8_t { any_time, at_window_end, never };

Finish earliest_finish(const Trigger& trigger) {
  std::vector<Finish> parts(trigger.parts.size());
  std::ranges::transform(trigger.parts, parts.begin(), earliest_finish);
  switch (trigger.kind) {
    case Kind::count:
    case Kind::processing_time: return Finish::any_time;
    case Kind::watermark:
      return has_part(trigger, Kind::late) ? Finish::never : Finish::at_window_end;
    case Kind::first: return std::ranges::min(parts);
    case Kind::all:
    case Kind::each: return std::ranges::max(parts);
    case Kind::or_finally:
      return std::min(parts[0],
                      can_fire_early(trigger.parts[1]) ? Finish::any_time : Finish::at_window_end);
    default: return Finish::never;
  }
}

}  // namespace

TriggerMachine::TriggerMachine(const Windowing& windowing) {
  Trigger trigger = windowing.trigger.value_or(after_watermark());
  const bool takes_late_rows = windowing.allowed_lateness > Duration::zero();
  // Asked first, so that the late firings added here come once a batch and not once a row.
  counts_rows_ = has_count(trigger);
  if (trigger.kind == Kind::watermark && takes_late_rows && !has_part(trigger, Kind::late)) {
    trigger = trigger.with_late_firings(after_count(1));
  }
  fires_early_ = can_fire_early(trigger);
  fires_again_ = (fires_early_ || takes_late_rows) && !finishes_at_first_firing(trigger);
  finishes_early_ =
      earliest_finish(trigger) < (takes_late_rows ? Finish::never : Finish::at_window_end);
  add(trigger);
  reads_clock_ = std::ranges::contains(nodes_, Kind::processing_time, &Node::kind);
}

int TriggerMachine::add(const Trigger& trigger) {
  const int node = static_cast<int>(nodes_.size());
  nodes_.push_back({trigger.kind, trigger.count, trigger.delay});
  for (const Trigger& part : trigger.parts) {
    const int added = add(part);
    nodes_[node].parts.push_back(added);
  }
  nodes_[node].end = static_cast<int>(nodes_.size());
  return node;
}

std::optional<int> TriggerMachine::current_part(int node, const Cell* cells) const {
  const Kind phase = (cells[node] & kFiredOnTime) != 0 ? Kind::late : Kind::early;
  for (const int part : nodes_[node].parts) {
    if (nodes_[node].kind == Kind::each ? !finished(cells[part]) : nodes_[part].kind == phase)
      return part;
  }
  return std::nullopt;
}

void TriggerMachine::on_row(int node, Cell* cells, Timestamp now) const {
  Cell& cell = cells[node];
  if (finished(cell)) return;
  switch (nodes_[node].kind) {
    case Kind::count: ++cell; break;
    case Kind::processing_time:
      if (cell == 0) cell = deadline_cell(now + nodes_[node].delay);
      break;
    case Kind::watermark:
    case Kind::each:
      if (const auto part = current_part(node, cells)) on_row(*part, cells, now);
      break;
    default:
      for (const int part : nodes_[node].parts) on_row(part, cells, now);
  }
}

bool TriggerMachine::ready(int node, const Cell* cells, Moment moment) const {
  const Cell cell = cells[node];
  if (finished(cell)) return false;
  const auto part_is_ready = [&](int part) { return ready(part, cells, moment); };
  switch (nodes_[node].kind) {
    case Kind::count: return std::cmp_greater_equal(cell, nodes_[node].count);
    case Kind::processing_time: return cell != 0 && deadline_of(cell) <= moment.now;
    case Kind::watermark:
      if (cell != kFiredOnTime && moment.past_end) return true;
      [[fallthrough]];
    case Kind::each: return current_part(node, cells).transform(part_is_ready).value_or(false);
    case Kind::all:
      return std::ranges::all_of(nodes_[node].parts, [&](int part) {
        return finished(cells[part]) || part_is_ready(part);
      });
    default: return std::ranges::any_of(nodes_[node].parts, part_is_ready);
  }
}

bool TriggerMachine::fire(int node, Cell* cells, Moment moment) const {
  if (!finishes_by_firing(node, cells, moment)) return false;
  reset(node, cells);
  cells[node] = kFinished;
  return true;
}

bool TriggerMachine::finishes_by_firing(int node, Cell* cells, Moment moment) const {
  const std::vector<int>& parts = nodes_[node].parts;
  const auto part_finished = [&](int part) { return finished(cells[part]); };
  switch (nodes_[node].kind) {
    case Kind::count:
    case Kind::processing_time: return true;
    case Kind::watermark:
      if (cells[node] == kFiredOnTime || !moment.past_end) {
        return fire(*current_part(node, cells), cells, moment);
      }
      reset(node, cells);
      cells[node] = kFiredOnTime;
      return !current_part(node, cells);
    case Kind::repeatedly:
    case Kind::early:
    case Kind::late:
      if (fire(parts[0], cells, moment)) reset(parts[0], cells);
      return false;
    case Kind::each:
      fire(*current_part(node, cells), cells, moment);
      return !current_part(node, cells);
    case Kind::or_finally: return ready(parts[1], cells, moment) || fire(parts[0], cells, moment);
    case Kind::first:
    case Kind::all:
      for (const int part : parts) {
        if (ready(part, cells, moment)) fire(part, cells, moment);
      }
      return nodes_[node].kind == Kind::all ? std::ranges::all_of(parts, part_finished)
                                            : std::ranges::any_of(parts, part_finished);
  }
  std::unreachable();
}

void TriggerMachine::reset(int node, Cell* cells) const {
  std::fill(cells + node, cells + nodes_[node].end, 0);
}

std::optional<Timestamp> TriggerMachine::next_deadline(const Cell* cells, Timestamp after) const {
  std::optional<Timestamp> next;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node].kind != Kind::processing_time || cells[node] == 0 || finished(cells[node]))
      continue;
    const Timestamp deadline = deadline_of(cells[node]);
    if (deadline > after && (!next || deadline < *next)) next = deadline;
  }
  return next;
}

void TriggerMachine::merge(Cell* into, const Cell* from) const {
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    Cell& cell = into[node];
    if (finished(cell) || finished(from[node])) {
      cell = kFinished;
    } else if (nodes_[node].kind == Kind::count) {
      cell += from[node];
    } else if (cell == 0 || (from[node] != 0 && from[node] < cell)) {
      cell = from[node];
    }
  }
}

void TriggerMachine::reopen(Cell* cells) const {
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    if (nodes_[node].kind == Kind::watermark && cells[node] != 0) reset(node, cells);
  }
}

}  // namespace millrace
