#include "operators/grouping/sliding_operator.h"

#include "data/keys.h"

namespace millrace {
namespace {

/// A key's windows and slices are in its key group, under the key, this byte and their start.
enum class Entry : char { window = 'w', slice = 's' };

constexpr std::size_t kSuffixBytes = sizeof(Entry) + sizeof(Timestamp);

std::string_view without_suffix(std::string_view key) {
  return key.substr(0, key.size() - kSuffixBytes);
}

bool is_slice(std::string_view key) {
  return static_cast<Entry>(key[key.size() - kSuffixBytes]) == Entry::slice;
}

class SlidingOperator final : public WindowOperator {
 public:
  SlidingOperator(const std::shared_ptr<const GroupingPlan>& plan, const Tables& tables)
      : WindowOperator(plan, tables, kSuffixBytes) {}

 private:
  void route(const Batch& batch) override {
    Rows sliced;
    Keys slice_keys;
    Rows numbers;
    for (const RowId row : batch.rows()) {
      const Timestamp time = batch.event_time(row);
      // A slice counts in all its windows, so a row that is late for some must keep out of it.
      if (!plan().sliced || batch.windows ||
          batch.watermark(row) >= assigner().expiry(assigner().earliest_end(time))) {
        add_to_windows(batch, row);
        continue;
      }
      numbers.push_back(sliced.size());
      sliced.push_back(row);
      slice_keys.push_back(key_of((*batch.keys)[row].bytes, Entry::slice, assigner().slice(time)));
    }
    const std::vector<Slot> slots = groups().locate(slice_keys, numbers);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      add_to_slice(slots[i], sliced[i], batch.event_time(sliced[i]));
    }
  }

  void add_to_windows(const Batch& batch, RowId row) {
    bool taken = false;
    std::optional<Window> missed;
    const auto add_to = [&](Window window) {
      if (batch.watermark(row) < assigner().expiry(window.end)) {
        const Slot slot = groups().locate(key_of((*batch.keys)[row].bytes, Entry::window, window));
        if (Group& group = group_at(slot, window); !group.finished) {
          taken = true;
          enqueue(group, row);
          return notice_at(slot, group);
        }
      }
      missed = window;
    };
    batch.windows ? add_to((*batch.windows)[row])
                  : assigner().for_each(batch.event_time(row), add_to);
    if (missed) taken ? out().count("late_for_some_windows", 1) : turn_away(row, *missed);
  }

  void add_to_slice(Slot slot, RowId row, Timestamp time) {
    const bool is_new = !groups().has(slot);
    Group& slice = groups().edit(slot);
    if (is_new) {
      contents().open(slice, groups().key(slot), assigner().slice(time));
      // Just after the last of its windows, which must still find it.
      const Timestamp expiry = assigner().expiry(assigner().latest(time).end);
      groups().set_due(slot, {.event_time = expiry + Duration{1}});
    }
    enqueue(slice, row);
    if (std::exchange(slice.pending, true)) return;
    assigner().for_each(time, [&](Window window) {
      const Slot whole =
          groups().locate(key_of(without_suffix(groups().key(slot)), Entry::window, window));
      notice_at(whole, group_at(whole, window));
    });
  }

  void attend(Slot slot) override {
    if (!is_slice(groups().key(slot))) return WindowOperator::attend(slot);
    contents().release(groups().edit(slot));
    groups().erase(slot);
  }

  void read_pane(const Group& group, std::string_view key) override {
    contents().read(group);
    if (!plan().sliced) return;
    for (Timestamp time = group.window.start; time < group.window.end;) {
      const Window stretch = assigner().slice(time);
      time = stretch.end;
      spend(1);
      const Slot slot = groups().locate(key_of(without_suffix(key), Entry::slice, stretch));
      if (!groups().has(slot)) continue;
      contents().read_also(groups().get(slot));
      if (groups().get(slot).pending) groups().edit(slot).pending = false;
    }
  }

  std::string_view noun(std::string_view key) const override {
    return is_slice(key) ? "slice" : "window";
  }

  /// Valid until the next call.
  Key key_of(std::string_view key, Entry entry, Window stretch) {
    key_ = key;
    ByteWriter suffix(key_);
    suffix.fixed(entry);
    suffix.fixed(stretch.start);
    return Key::of(key_);
  }

  std::string key_;
};

}  // namespace

std::unique_ptr<Operator> make_sliding_operator(const std::shared_ptr<const GroupingPlan>& plan,
                                                const Tables& tables) {
  return std::make_unique<SlidingOperator>(plan, tables);
}

}  // namespace millrace
