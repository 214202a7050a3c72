#include "operators/grouping/session_operator.h"

#include <algorithm>

#include "operators/grouping/pane_engine.h"
#include "state/state_map.h"

namespace millrace {
namespace {

struct Session : Group {
  Due due;
};

/// In the order of their starts and of their ends. Two overlap only if a row found one closed.
using Sessions = std::vector<std::unique_ptr<Session>>;

struct SessionsCodec {
  GroupCodec groups;

  void encode(const Sessions& sessions, ByteWriter& out) const {
    out.varint(sessions.size());
    for (const auto& session : sessions) {
      out.fixed(session->due);
      groups.encode(*session, out);
    }
  }
  void decode(ByteReader& in, Sessions& sessions) const {
    sessions.resize(in.varint());
    for (auto& session : sessions) {
      session = std::make_unique<Session>();
      session->due = in.fixed<Due>();
      groups.decode(in, *session);
    }
  }
  std::size_t heap_bytes(const Sessions& sessions) const {
    std::size_t bytes = sessions.capacity() * sizeof(Sessions::value_type);
    for (const auto& session : sessions) bytes += sizeof(Session) + groups.heap_bytes(*session);
    return bytes;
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
      for (const auto& session : sessions) {
        visit({key_json(key.bytes), group_json(*session, "window"), session->due, tier});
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
    auto first = std::ranges::partition_point(sessions, [&](const auto& session) {
      const Timestamp end = session->window.end;
      return end <= window.start || assigner().expiry(end) <= row_watermark;
    });
    auto last = first;
    for (; last != sessions.end() && (*last)->window.start < window.end; ++last) {
      if ((*last)->finished) return turn_away(row, (*last)->window);
    }
    if (first == last) {
      first = sessions.insert(first, std::make_unique<Session>());
      open(**first, keys_.key(slot), window);
      last = first + 1;
    }

    Session& session = **first;
    const Window merged{std::min(window.start, session.window.start),
                        std::max(window.end, (*(last - 1))->window.end)};
    for (auto other = first + 1; other != last; ++other) absorb(session, **other);
    sessions.erase(first + 1, last);
    const bool grew = merged != session.window;
    if (grew) grow(session, merged);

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
    for (auto& session : sessions) {
      if (has_room &&
          (session->due.event_time <= watermark() || session->due.processing_time <= now())) {
        const std::optional<Due> due = wake(*session, keys_.key(slot));
        has_room = spend(1);
        if (!due) {
          session.reset();
          continue;
        }
        session->due = *due;
      }
      next = earlier(next, session->due);
    }
    std::erase(sessions, nullptr);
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
