#include "operators/grouping/session_operator.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "operators/grouping/pane_engine.h"
#include "state/state_map.h"

namespace millrace {
namespace {

struct Session : Group {
  Due due;
};

/// A session grows without passing its neighbours, so its end can move while it stays in its map.
struct End {
  mutable Timestamp time;

  friend auto operator<=>(const End&, const End&) = default;
};

/// By their ends, which is also the order of their starts. Two overlap only if a row found one
/// closed.
using Sessions = std::multimap<End, Session>;

struct SessionsCodec {
  GroupCodec groups;

  void encode(const Sessions& sessions, ByteWriter& out) const {
    out.varint(sessions.size());
    for (const Session& session : sessions | std::views::values) {
      out.fixed(session.due);
      groups.encode(session, out);
    }
  }
  void decode(ByteReader& in, Sessions& sessions) const {
    for (auto left = in.varint(); left > 0; --left) {
      Session session;
      session.due = in.fixed<Due>();
      groups.decode(in, session);
      const Timestamp end = session.window.end;
      sessions.emplace_hint(sessions.end(), End{end}, std::move(session));
    }
  }
  /// Judged by the first few, since this is asked after every batch.
  std::size_t heap_bytes(const Sessions& sessions) const {
    constexpr std::size_t kNodeBytes = sizeof(Sessions::value_type) + 4 * sizeof(void*);
    const std::size_t sampled = std::min<std::size_t>(sessions.size(), 32);
    std::size_t bytes = 0;
    for (const auto& [end, session] : sessions | std::views::take(sampled)) {
      bytes += kNodeBytes + groups.heap_bytes(session);
    }
    return sampled == 0 ? 0 : bytes * sessions.size() / sampled;
  }
};

Due earlier(Due left, Due right) {
  return {std::min(left.event_time, right.event_time),
          std::min(left.processing_time, right.processing_time)};
}

class SessionOperator final : public PaneEngine {
 public:
  SessionOperator(const std::shared_ptr<const GroupingPlan>& plan, const Tables& tables)
      : PaneEngine(plan, tables, 0), keys_(tables("sessions"), {{plan.get()}}) {}

  void inspect(const std::function<void(const StateEntry&)>& visit) override {
    keys_.for_each([&](Key key, const Sessions& sessions, Due /*due*/, Tier tier) {
      for (const Session& session : sessions | std::views::values) {
        visit({key_json(key.bytes), group_json(session, "window"), session.due, tier});
      }
    });
  }

 private:
  StateTable& table() override { return keys_; }

  void route(const Batch& batch) override {
    const std::span<const RowId> rows = batch.rows();
    const std::vector<Slot> slots = keys_.locate(*batch.keys, rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      add(slots[i], rows[i], (*batch.windows)[rows[i]], batch.watermark(rows[i]));
    }
  }

  void add(Slot slot, RowId row, Window window, Timestamp row_watermark) {
    Sessions& sessions = keys_.edit(slot);
    // Whether a session has closed goes by the row's own watermark, not by how far this step is.
    auto first = sessions.upper_bound(
        {std::max(window.start, row_watermark - plan().windowing.allowed_lateness)});
    auto last = first;
    for (; last != sessions.end() && last->second.window.start < window.end; ++last) {
      if (last->second.finished) return turn_away(row, last->second.window);
    }
    if (first == last) {
      first = sessions.emplace_hint(last, End{window.end}, Session());
      open(first->second, keys_.key(slot), window);
    }

    Session& session = first->second;
    const Window merged{std::min(window.start, session.window.start),
                        std::max(window.end, std::prev(last)->first.time)};
    for (auto other = std::next(first); other != last; other = sessions.erase(other)) {
      absorb(session, other->second);
    }
    const bool grew = merged != session.window;
    if (grew) {
      first->first.time = merged.end;
      grow(session, merged);
    }

    enqueue(session, row);
    if (!grew && !listens(session)) return;
    session.due = notice(session, keys_.key(slot));
    keys_.set_due(slot, earlier(keys_.due(slot), session.due));
  }

  void absorb(Session& session, Session& other) {
    add_queued();
    contents().absorb(session, other);
    plan().trigger.merge(session.words.data(), other.words.data());
    if (plan().retracts) {
      std::ranges::move(other.extras->emitted, std::back_inserter(session.extras->emitted));
    }
    --out().verdicts().held;
  }

  /// A longer session is a new window, whose panes are numbered from zero.
  void grow(Session& session, Window window) {
    session.window = window;
    session.panes = 0;
    session.past_end = false;
    if (window.end > watermark()) plan().trigger.reopen(session.words.data());
  }

  void attend(Slot slot) override {
    Sessions& sessions = keys_.edit(slot);
    Due next;
    bool has_room = true;
    for (auto at = sessions.begin(); at != sessions.end();) {
      Session& session = at->second;
      if (!has_room) {
        // None of the rest is due before this, and the next turn finds out exactly.
        next = earlier(next, {session.window.end, now()});
        break;
      }
      if (session.due.event_time <= watermark() || session.due.processing_time <= now()) {
        const std::optional<Due> due = wake(session, keys_.key(slot));
        has_room = spend(1);
        if (!due) {
          at = sessions.erase(at);
          continue;
        }
        session.due = *due;
      }
      next = earlier(next, session.due);
      ++at;
    }
    sessions.empty() ? keys_.erase(slot) : keys_.set_due(slot, next);
  }

  StateMap<Sessions, SessionsCodec> keys_;
};

}  // namespace

std::unique_ptr<Operator> make_session_operator(const std::shared_ptr<const GroupingPlan>& plan,
                                                const Tables& tables) {
  return std::make_unique<SessionOperator>(plan, tables);
}

}  // namespace millrace
