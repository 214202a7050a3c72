#include "tests/simulator/model.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <arrow/util/base64.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "data/json_text.h"

namespace millrace::simulator {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using Grouping = Scenario::Grouping;
using WindowKind = Windowing::Kind;

/// Tells a value on the left from the same on the right. 0 stands for none.
std::int64_t checksum(std::int64_t left, std::int64_t right) { return left + 3 * right; }

std::string group_name(const Scenario& scenario, const json& key, const json& start,
                       const json& end) {
  // Discarded panes stay under the bounds that their session had then, so only totals compare.
  if (scenario.windowing.discards && scenario.windowing.kind == WindowKind::sessions) {
    return key.dump();
  }
  return message("{} {} {}", key.dump(), start.dump(), end.dump());
}

std::vector<Window> windows_of(const Windowing& windowing, Timestamp time) {
  if (windowing.kind == WindowKind::global) return {kGlobalWindow};
  if (windowing.kind == WindowKind::sessions) return {{time, time + windowing.size}};
  if (windowing.kind == WindowKind::calendar_days) {
    const auto* zone = std::chrono::locate_zone(windowing.time_zone);
    const auto day = std::chrono::floor<std::chrono::days>(zone->to_local(time));
    return {{zone->to_sys(day), zone->to_sys(day + 24h)}};
  }
  const Duration period = windowing.kind == WindowKind::fixed ? windowing.size : windowing.period;
  std::vector<Window> windows;
  Timestamp start = time - (time.time_since_epoch() - windowing.offset) % period;
  for (; start + windowing.size > time; start -= period) {
    windows.push_back({start, start + windowing.size});
  }
  return windows;
}

class Model {
 public:
  Model(const Scenario& scenario, std::set<std::string> turned_away)
      : scenario_(scenario), turned_away_(std::move(turned_away)) {}

  Outcome run() {
    for (std::size_t input = 0; input < scenario_.feeds.size(); ++input) {
      for (const std::vector<Event>& partition : scenario_.feeds[input]) read(input, partition);
    }
    for (const auto& [key, groups] : groups_) {
      for (const Group& group : groups) tally(key.first, group);
    }
    return outcome_;
  }

 private:
  using Key = std::optional<std::int64_t>;
  struct Group {
    Window window;
    std::array<std::vector<std::int64_t>, 2> values;
  };

  void read(std::size_t input, const std::vector<Event>& partition) {
    Timestamp watermark = kBeginningOfTime;
    std::map<std::int64_t, Timestamp> remembered_until;
    for (const Event& event : partition) {
      if (event.malformed) {
        outcome_.dead_letters.insert(message("malformed {}", event.value));
        continue;
      }
      const Timestamp dated = std::max(event.time, watermark);
      if (!scenario_.deduplicates || dated >= remembered_until[event.id]) {
        remembered_until[event.id] = scenario_.within ? dated + *scenario_.within : kEndOfTime;
        if (is_refused(event.value)) {
          outcome_.dead_letters.insert(message("rejected {}", event.value));
        } else {
          outcome_.events.insert(event.value);
        }
        add(input, event, watermark);
      }
      if (scenario_.max_delay) watermark = std::max(watermark, event.time - *scenario_.max_delay);
    }
  }

  void add(std::size_t input, const Event& event, Timestamp watermark) {
    const Windowing& windowing = scenario_.windowing;
    const auto has_closed = [&](Window window) {
      return watermark >= window.end + windowing.allowed_lateness;
    };
    std::vector<Window> windows = windows_of(windowing, event.time);
    const bool is_late = std::erase_if(windows, has_closed) > 0 && windows.empty();
    if (is_late || turned_away_.contains(std::to_string(event.value))) {
      outcome_.dead_letters.insert(message("late {}", event.value));
      return;
    }
    // In a join a NULL key matches nothing, so each input's rows with one stay apart.
    const bool apart = scenario_.grouping == Grouping::join && !event.key;
    std::vector<Group>& groups = groups_[{event.key, apart ? input : 0}];
    for (const Window window : windows) {
      Group merged{window};
      merged.values[input].push_back(event.value);
      std::erase_if(groups, [&](const Group& other) {
        const bool overlaps = other.window.start < window.end && window.start < other.window.end;
        const bool merges = windowing.kind == WindowKind::sessions
                                ? overlaps && !(is_one_sequence() && has_closed(other.window))
                                : other.window == window;
        if (!merges) return false;
        merged.window = {std::min(merged.window.start, other.window.start),
                         std::max(merged.window.end, other.window.end)};
        for (const int side : {0, 1}) merged.values[side].append_range(other.values[side]);
        return true;
      });
      groups.push_back(std::move(merged));
    }
  }

  bool is_one_sequence() const {
    return scenario_.feeds.size() == 1 && scenario_.feeds[0].size() == 1;
  }

  void tally(Key key, const Group& group) {
    const auto bound = [&](Timestamp time) {
      return group.window == kGlobalWindow ? json() : json(format_timestamp(time));
    };
    const bool shows_key = key && scenario_.grouping != Grouping::combine_twice;
    const std::string name = group_name(scenario_, shows_key ? json(*key) : json(),
                                        bound(group.window.start), bound(group.window.end));
    const auto count = [&](std::int64_t left, std::int64_t right) {
      ++outcome_.groups[name].first;
      outcome_.groups[name].second += checksum(left, right);
    };
    const auto& [lefts, rights] = group.values;
    const bool joins = scenario_.grouping == Grouping::join;
    if (joins && key && !lefts.empty() && !rights.empty()) {
      for (const std::int64_t left : lefts) {
        for (const std::int64_t right : rights) count(left, right);
      }
      return;
    }
    for (const std::int64_t left : lefts) {
      if (!joins || scenario_.outer[0]) count(left, 0);
    }
    for (const std::int64_t right : rights) {
      if (!joins || scenario_.outer[1]) count(0, right);
    }
  }

  const Scenario& scenario_;
  std::set<std::string> turned_away_;
  std::map<std::pair<Key, std::size_t>, std::vector<Group>> groups_;
  Outcome outcome_;
};

std::vector<json> rows_of(const Table& table) {
  std::vector<json> rows;
  rows.reserve(table.rows.size());
  for (const auto& [key, row] : table.rows) rows.push_back(json::parse(row));
  return rows;
}

std::string raw_of(const json& letter) {
  return arrow::util::base64_decode(letter["raw"].get<std::string>());
}

std::pair<std::int64_t, std::int64_t> tally_of(const json& row) {
  const auto number = [&](const char* name) {
    return row[name].is_null() ? 0 : row[name].get<std::int64_t>();
  };
  if (row.contains("count")) return {number("count"), number("sum")};
  if (row.contains("left")) return {1, checksum(number("left"), number("right"))};
  const std::vector<std::int64_t> lefts = row["lefts"];
  const std::vector<std::int64_t> rights = row.value("rights", json::array());
  return {lefts.size() + rights.size(), checksum(std::ranges::fold_left(lefts, 0L, std::plus()),
                                                 std::ranges::fold_left(rights, 0L, std::plus()))};
}

}  // namespace

Outcome observe(const Scenario& scenario, const Warehouse& warehouse) {
  Outcome outcome;
  for (const json& row : rows_of(warehouse.events)) {
    outcome.events.insert(row["value"].get<std::int64_t>());
  }
  for (const json& row : rows_of(warehouse.dead_letters)) {
    outcome.dead_letters.insert(message("{} {}", row["kind"].get<std::string>(), raw_of(row)));
  }
  std::map<std::string, int> panes;
  for (const json& row : rows_of(warehouse.results)) {
    const std::string name =
        group_name(scenario, row.value("key", json()), row["start"], row["end"]);
    const bool is_numbered =
        row.contains("pane") && scenario.windowing.kind != WindowKind::sessions;
    if (is_numbered && row["pane"] != panes[name]++) {
      throw std::runtime_error("a pane is out of sequence: " + row.dump());
    }
    if (!row.value("complete", true)) throw std::runtime_error("not complete: " + row.dump());
    const auto [count, sum] = tally_of(row);
    if (count == 0) continue;
    outcome.groups[name].first += count;
    outcome.groups[name].second += sum;
  }
  return outcome;
}

Outcome predict(const Scenario& scenario, const Warehouse& warehouse) {
  std::set<std::string> turned_away;
  for (const json& row : rows_of(warehouse.dead_letters)) {
    if (scenario.finishes_early && row["reason"].get<std::string>().contains("trigger")) {
      turned_away.insert(raw_of(row));
    }
  }
  return Model(scenario, std::move(turned_away)).run();
}

}  // namespace millrace::simulator
