#include "operators/stateful/stateful.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "model/window_assigner.h"
#include "model/windowing_rules.h"
#include "operators/stateful/keying.h"
#include "operators/stateful/timed_cells.h"

namespace millrace {
namespace {

/// Few enough that the keys are still in cache when their rows are handled.
constexpr std::size_t kLocatedAtOnce = 64;

struct Plan {
  Shape input;
  Keying keying;
  StatefulOptions options;
  std::vector<CellKind> kinds;

  bool is_windowed() const { return input.windowing.kind != Windowing::Kind::global; }

  Timestamp expiry(Window window) const {
    return is_windowed() ? window.end + input.windowing.allowed_lateness : kEndOfTime;
  }

  /// An entry's key ends with its window, unless that is the global one.
  Window window_in(std::string_view key) const {
    if (!is_windowed()) return kGlobalWindow;
    return ByteReader(key.substr(key.size() - sizeof(Window))).fixed<Window>();
  }
};

/// One row's turn with the state of one of its windows.
struct Visit {
  std::uint32_t index;
  Window window;
};

/// State does not depend on the trigger.
Windowing windows_only(const Windowing& windowing) {
  Windowing plain = windowing;
  plain.trigger.reset();
  plain.discards = false;
  return plain;
}

class StatefulOperator final : public Operator {
 public:
  StatefulOperator(std::shared_ptr<const Plan> plan, const Tables& tables)
      : plan_(std::move(plan)),
        fn_(plan_->options.make_fn()),
        assigner_(plan_->input.windowing),
        entries_(tables("entries")),
        holds_(tables("holds")),
        cells_(plan_->kinds, tables) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    const std::span<const RowId> rows = batch.rows();
    std::vector<Rejection> rejections;
    std::vector<Visit> visits;
    std::vector<Slot> slots = plan_->is_windowed() ? locate_windows(batch, visits, rejections)
                                                   : std::vector<Slot>(rows.size());
    TimedCells::Scene& scene = cells_.scene;
    scene = {.moment = {.window = kGlobalWindow}, .expiry = kEndOfTime, .now = out.now()};
    fn_->begin(&batch, out);
    for (std::uint32_t at = 0; at < slots.size(); ++at) {
      if (at % kLocatedAtOnce == 0) {
        entries_.measure_edits();
        const std::size_t count = std::min(kLocatedAtOnce, slots.size() - at);
        if (visits.empty()) {
          std::ranges::copy(entries_.locate(*batch.keys, rows.subspan(at, count)), &slots[at]);
        }
        warm(std::span(slots).subspan(at, count));
      }
      const std::uint32_t index = visits.empty() ? at : visits[at].index;
      const RowId row = rows[index];
      if (!rejections.empty() && rejections.back().row == row) continue;
      // In place, since copying a struct that has just been written waits for each of its stores.
      if (!visits.empty()) {
        scene.moment.window = visits[at].window;
        scene.expiry = plan_->expiry(visits[at].window);
      }
      scene.moment.event_time = scene.resumes_at = batch.event_time(row);
      scene.moment.watermark = std::max(batch.watermark(row), emitted_up_to_);
      // The row's own copy of a key is in cache, and the table's is not.
      cells_.open(visits.empty() ? (*batch.keys)[row].bytes : entries_.key(slots[at]),
                  entries_.get(slots[at]));
      if (auto failed = fn_->on_element(index, scene.moment, cells_)) {
        cells_.roll_back();
        rejections.push_back({row, failed->kind, std::move(failed->reason)});
      } else {
        commit(slots[at], out);
      }
    }
    fn_->end();
    out.verdicts().accepted += std::ssize(rows) - std::ssize(rejections);
    std::ranges::sort(rejections, {}, &Rejection::row);
    if (!rejections.empty()) out.reject(batch, std::move(rejections));
  }

  Progress advance(Timestamp watermark, Output& out) override {
    // Once the input has ended, nothing waits for the clock.
    const Timestamp clock = watermark == kEndOfTime ? kEndOfTime : out.now();
    fn_->begin(nullptr, out);
    int turns = 0;
    for (; turns < kTimersPerTurn; ++turns) {
      if (const auto slot = entries_.pop_due(Domain::event_time, watermark)) {
        on_watermark(*slot, watermark, out);
      } else if (const auto waiting = entries_.pop_due(Domain::processing_time, clock)) {
        open(*waiting);
        fire(*waiting, cells_.first(Domain::processing_time)->cell, watermark, out);
      } else {
        break;
      }
    }
    fn_->end();
    const bool unfinished = turns == kTimersPerTurn;
    Timestamp reached = std::min(watermark, first_hold());
    if (unfinished) {
      reached =
          std::min({reached, entries_.next_due(Domain::event_time) - kTick, kEndOfTime - kTick});
    }
    emitted_up_to_ = std::max(emitted_up_to_, reached);
    return {emitted_up_to_, unfinished};
  }

  void inspect(const std::function<void(const StateEntry&)>& visit) override {
    entries_.for_each([&](Key key, const std::string& entry, Due due, Tier tier) {
      cells_.open(key.bytes, entry);
      visit({plan_->keying.to_json(key.values()), to_json(plan_->window_in(key.bytes)), due, tier});
    });
  }

 private:
  /// An entry is two steps from its slot, and with many keys neither is in cache. These are reads,
  /// since the processor drops prefetches that come so thick.
  void warm(std::span<const Slot> coming) const {
    constexpr std::size_t kUsualItem = 32;
    for (const Slot slot : coming) __builtin_prefetch(&entries_.get(slot));
    for (const Slot slot : coming) {
      const std::string& entry = entries_.get(slot);
      const volatile char* const bytes = entry.data();
      std::ignore = +bytes[0] + bytes[entry.size()];
      __builtin_prefetch(entry.data() + std::min(kUsualItem, entry.capacity()));
      __builtin_prefetch(entry.data() + std::min(entry.size() + kUsualItem, entry.capacity()));
    }
  }

  std::vector<Slot> locate_windows(const Batch& batch, std::vector<Visit>& visits,
                                   std::vector<Rejection>& late) {
    Keys keys;
    std::string key;
    std::vector<Window> windows;
    for (const auto [index, row] : std::views::enumerate(batch.rows())) {
      windows.clear();
      if (plan_->input.grouped) {
        windows.push_back((*batch.windows)[row]);
      } else {
        assigner_.for_each(batch.event_time(row), [&](Window each) { windows.push_back(each); });
      }
      const auto expired = std::erase_if(
          windows, [&](Window each) { return plan_->expiry(each) <= batch.watermark(row); });
      if (windows.empty() && expired > 0) {
        late.push_back({row, Failure::late,
                        message("its window had expired: the event is from {}, and the watermark "
                                "was at {}",
                                format_timestamp(batch.event_time(row)),
                                format_timestamp(batch.watermark(row)))});
      }
      for (const Window window : windows) {
        ByteWriter(key = (*batch.keys)[row].bytes).fixed(window);
        keys.push_back(Key::of(key));
        visits.push_back({static_cast<std::uint32_t>(index), window});
      }
    }
    return entries_.locate(
        keys, Rows(std::from_range, std::views::iota(RowId{0}, static_cast<RowId>(keys.size()))));
  }

  void open(Slot slot) { cells_.open(entries_.key(slot), entries_.get(slot)); }

  /// Does the first thing that the watermark has made due.
  void on_watermark(Slot slot, Timestamp watermark, Output& out) {
    open(slot);
    const auto timer = cells_.first(Domain::event_time);
    const auto hold = cells_.first_hold();
    if (hold && (!timer || hold->time < timer->time)) {
      start_holding(slot, hold->cell, out);
    } else if (timer) {
      fire(slot, timer->cell, watermark, out);
    } else if (const auto unfired = cells_.first(Domain::processing_time)) {
      fire(slot, unfired->cell, watermark, out);
    } else {
      expire(slot, out);
    }
  }

  void fire(Slot slot, int cell, Timestamp watermark, Output& out) {
    const Alarm alarm = *cells_.alarm(cell);
    const std::string_view key = entries_.key(slot);
    const Window window = plan_->window_in(key);
    const bool ending = watermark >= plan_->expiry(window);
    const Moment moment{alarm.event_time, std::max(alarm.watermark, emitted_up_to_), window,
                        ending};
    cells_.scene = {.moment = moment,
                    .expiry = plan_->expiry(window),
                    .now = out.now(),
                    // Or a timer that keeps setting itself would hold the watermark for good.
                    .resumes_at = ending ? alarm.event_time : std::max(alarm.event_time, watermark),
                    .firing = cell,
                    .generation = ending ? alarm.generation + 1 : 0};
    cells_.clear(cell);
    if (auto failed = fn_->on_timer(key.substr(1), moment, cells_)) {
      reject_key(key, plan_->options.cells[cell].name, *failed, out);
      cells_.roll_back();
      open(slot);
      cells_.clear(cell);
    }
    commit(slot, out);
  }

  void expire(Slot slot, Output& out) {
    if (plan_->options.handles_expiry) {
      const std::string_view key = entries_.key(slot);
      const Window window = plan_->window_in(key);
      const Timestamp expiry = plan_->expiry(window);
      const Moment moment{window.end - kTick, expiry - kTick, window, true};
      cells_.scene = {moment, expiry, out.now(), moment.event_time};
      if (auto failed = fn_->on_expiry(key.substr(1), moment, cells_)) {
        reject_key(key, "on_expiry", *failed, out);
      }
    }
    for (int cell = 0; cell < std::ssize(plan_->kinds); ++cell) cells_.clear(cell);
    commit(slot, out);
  }

  /// A timer has no element, so its dead letter shows the key, and stands for one accepted before.
  void reject_key(std::string_view key, const std::string& handler, const Rejection& failed,
                  Output& out) {
    --out.verdicts().accepted;
    out.reject(Batch{.columns = plan_->keying.decode(key.substr(1))},
               {{0, failed.kind, message("in `{}`: {}", handler, failed.reason)}});
  }

  void commit(Slot slot, Output& out) {
    if (!cells_.any_changed()) return;
    const bool timers_changed = cells_.timers_changed();
    if (timers_changed) release_holds();
    const bool existed = entries_.has(slot);
    const std::optional<Due> due =
        timers_changed || !existed ? std::optional(next_due(slot)) : std::nullopt;
    const bool exists = cells_.commit(entries_.edit(slot));
    if (exists != existed) out.verdicts().held += exists ? 1 : -1;
    if (!exists) return entries_.erase(slot);
    if (due) entries_.set_due(slot, *due);
  }

  Due next_due(Slot slot) {
    const auto time_of = [](const auto& pending) { return pending ? pending->time : kNever; };
    const bool expires = plan_->is_windowed() || plan_->options.handles_expiry;
    return {std::min({time_of(cells_.first(Domain::event_time)), time_of(cells_.first_hold()),
                      expires ? plan_->expiry(plan_->window_in(entries_.key(slot))) : kNever}),
            time_of(cells_.first(Domain::processing_time))};
  }

  // A processing-time timer holds the output's watermark at its event time. It enters `holds_` only
  // once the input's watermark gets there, so setting one again and again costs no second lookup.

  void start_holding(Slot slot, int cell, Output& out) {
    Alarm alarm = *cells_.alarm(cell);
    alarm.holding = true;
    alarm.encode(cells_.replace(cell));
    const Slot hold = holds_.locate(Key::of(cells_.owner(cell)));
    holds_.edit(hold) = alarm.hold();
    holds_.set_due(hold, {.event_time = alarm.hold()});
    commit(slot, out);
  }

  void release_holds() {
    for (const int cell : cells_.timers(Domain::processing_time)) {
      const std::optional<Alarm> before = Alarm::decode(cells_.original(cell));
      if (before && before->holding && cells_.changed(cell)) {
        holds_.erase(holds_.locate(Key::of(cells_.owner(cell))));
      }
    }
  }

  Timestamp first_hold() {
    const std::optional<Slot> first = holds_.pop_due(Domain::event_time, kEndOfTime);
    if (!first) return kEndOfTime;
    holds_.set_due(*first, {.event_time = holds_.get(*first)});
    return holds_.get(*first);
  }

  std::string to_json(Window window) {
    std::vector<std::string> members;
    if (plan_->is_windowed()) {
      members.push_back(message(R"("window_start":"{}","window_end":"{}")",
                                format_timestamp(window.start), format_timestamp(window.end)));
    }
    for (const auto& [cell, spec] : std::views::enumerate(plan_->options.cells)) {
      if (cells_.empty(cell)) continue;
      std::string& member = members.emplace_back();
      write_json_string(spec.name, member);
      member += ':';
      if (spec.to_json) {
        std::string bytes;
        cells_.read(cell, [&](std::string_view run) { bytes += run; });
        member += spec.to_json(bytes);
      } else {
        write_json_string(format_timestamp(*cells_.timer(cell)), member);
      }
    }
    return "{" + join(members, ",") + "}";
  }

  std::shared_ptr<const Plan> plan_;
  std::unique_ptr<StatefulFn> fn_;
  WindowAssigner assigner_;
  BytesMap entries_;
  StateMap<Timestamp> holds_;
  TimedCells cells_;
  /// The output's watermark.
  Timestamp emitted_up_to_ = kBeginningOfTime;
};

}  // namespace

Shape stateful_output(Shape shape) {
  // What is emitted for one sliding window must not spread to the others.
  shape.grouped |= shape.windowing.kind == Windowing::Kind::sliding;
  // A timer can be set for a time that has passed.
  shape.can_be_late |= !shape.bounded;
  return shape;
}

Transform plan_stateful(const Shape& input, StatefulOptions options) {
  if (input.windowing.kind == Windowing::Kind::sessions && !input.grouped) {
    throw PipelineError(
        "state cannot belong to session windows, which merge. Use the global window, and end the "
        "session with a timer.");
  }
  const Keying keying(input, options.key);
  Transform transform{.outputs = options.outputs,
                      .parallel = keying.parallel(),
                      .state_layout = message("key {}", describe(*keying.schema))};
  transform.state_layout += message("; {}", describe(windows_only(input.windowing)));
  if (options.handles_expiry) transform.state_layout += "; on_expiry";
  std::vector<CellKind> kinds;
  for (const CellSpec& cell : options.cells) {
    kinds.push_back(cell.kind);
    transform.state_layout += message("; {} {}", cell.name, cell.layout);
  }
  transform.keyed = [plan = std::make_shared<const Plan>(input, keying, std::move(options), kinds)](
                        const Tables& tables) {
    return std::make_unique<StatefulOperator>(plan, tables);
  };
  return transform;
}

}  // namespace millrace
