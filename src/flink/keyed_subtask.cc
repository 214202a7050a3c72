// Runs one shard of one keyed step.

#include <algorithm>

#include "base/invariant.h"
#include "base/text.h"
#include "engine/state_folder.h"
#include "flink/group_journal.h"
#include "flink/relay.h"
#include "host/clock.h"

namespace millrace::flink {
namespace {

constexpr std::string_view kEnded = "\1";

/// The keyed steps of a slot share what a local job gives them all.
Budget budget_of_step(const Assignment& assignment) {
  const std::int64_t steps = std::ssize(assignment.topology) - 2;
  Budget budget = assignment.budget();
  budget.state.memory /= steps;
  budget.cold_cache /= steps;
  return budget;
}

class KeyedSubtask final : public Subtask {
 public:
  explicit KeyedSubtask(const Assignment& assignment)
      : assignment_(assignment),
        step_(assignment.vertex().keyed.value_or(0)),
        groups_(KeyGroups::of_shard(assignment.place.index, assignment.vertex().parallelism)),
        budget_(budget_of_step(assignment)),
        store_{make_rocksdb_store(assignment.scratch + "/cold", budget_.cold_cache, 1),
               budget_.state},
        relay_(assignment),
        senders_(assignment.topology, assignment.place.vertex) {
    relay_.steps().add_shard(step_, store_, groups_);
    for (StateTable* table : store_.tables) {
      journals_.emplace_back(*table,
                             message("{}/journal-{}", assignment.scratch, journals_.size()));
    }
  }

  void restore_group(std::string_view piece) override {
    ByteReader in(piece);
    const auto table = std::ranges::find(store_.tables, in.text(), [](const StateTable* each) {
      return std::string_view(each->home().name);
    });
    invariant(table != store_.tables.end(), "stored state has a table");
    replay(**table, in.rest());
  }

  void start(const std::vector<std::string>& snapshots) override {
    had_ended_ = snapshots.empty() ? assignment_.ticket.origin.ended : snapshots.front() == kEnded;
    if (snapshots.empty() && !had_ended_) take_over_local_state();
  }

  void receive(const Parcel& parcel) override {
    senders_.hear(parcel);
    for (const Parcel::Item& item : parcel.items) inbox_.emplace_back(item.input, item.batch);
    run();
  }

  void tick() override {
    if (senders_.least().activity == Activity::running) run();
  }

  void flush() override { relay_.flush(); }

  std::string snapshot(std::int64_t /*checkpoint*/) override {
    // After the end there is nothing to resume.
    if (senders_.least().activity == Activity::ended) return std::string(kEnded);
    for (GroupJournal& journal : journals_) journal.catch_up();
    for (int group = groups_.first; group < groups_.last; ++group) {
      for (const GroupJournal& journal : journals_) {
        journal.export_group(group, [&](std::string_view records) {
          std::string piece;
          ByteWriter(piece).text(journal.table_name());
          reply(Reply::group_state, group, piece.append(records));
        });
      }
      reply(Reply::group_state, group);
    }
    return {};
  }

 private:
  static void replay(StateTable& table, std::string_view records) {
    table.replay(records);
    table.maintain(system_time());
  }

  /// The state with which the job stopped on one machine, if it did.
  void take_over_local_state() {
    const Manifest& origin = assignment_.ticket.origin;
    const StateFolder folder(local_disk(), assignment_.options.state_folder);
    // Beside the snapshot, since its files are linked.
    StateStore local{
        make_rocksdb_store(assignment_.submission.temporary_path(), budget_.cold_cache, 1),
        budget_.state};
    if (!origin.cold.empty()) local.cold->restore(folder.cold_path(origin.cold));
    for (StateTable* table : store_.tables) {
      export_cold_entries({&local, table->home().name, groups_},
                          [table](std::string_view records) { replay(*table, records); });
      folder.replay(origin, *table, system_time());
    }
  }

  void run() {
    // Only then is it known where the watermark stood before a restart.
    if (!senders_.all_heard()) return;
    const Mark mark = senders_.least();
    for (bool unfinished = !had_ended_; unfinished;) {
      Round round = blank_round(assignment_.graph, {.now = system_time()});
      Turn& turn = round.turns[step_];
      turn.shards.push_back({.inbox = std::exchange(inbox_, {})});
      turn.yield.progress = {mark.watermark};
      relay_.steps().run_shard(round, step_, 0);
      Steps::leave(turn);
      unfinished = turn.yield.progress.unfinished;
      relay_.pass_on(round);
    }
    relay_.set({.state_in_memory = store_.memory(), .state_on_disk = store_.cold->size_on_disk()});
    relay_.set(mark.activity);
    relay_.flush_if_due();
  }

  const Assignment& assignment_;
  StepId step_;
  KeyGroups groups_;
  Budget budget_;
  StateStore store_;
  Relay relay_;
  Senders senders_;
  std::vector<GroupJournal> journals_;
  std::vector<std::pair<int, Batch>> inbox_;
  /// Before a restart. It has no state now, and must not end a second time.
  bool had_ended_ = false;
};

}  // namespace

std::unique_ptr<Subtask> make_keyed_subtask(const Assignment& assignment) {
  return std::make_unique<KeyedSubtask>(assignment);
}

}  // namespace millrace::flink
