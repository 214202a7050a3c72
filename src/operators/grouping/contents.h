#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "operators/grouping/group.h"

namespace millrace {

/// Puts rows into groups and reads panes out of them, as a plan's aggregates say. It knows nothing
/// of time.
class Contents {
 public:
  /// `bags` may be null if nothing is collected.
  Contents(const GroupingPlan& plan, BagStore* bags);

  /// Readies a default Group. `key` is the bytes of its Key.
  void open(Group& group, std::string_view key, Window window) const;
  /// Adds each of `rows` to the matching one of `groups`.
  void add(int input, const Batch& batch, std::span<const RowId> rows,
           std::span<Group* const> groups, std::vector<Rejection>& failures);
  /// Adds a group that was combined before the exchange, and encoded.
  void add_combined(std::string_view encoded, Group& group);
  /// Moves everything in `from` to `into`.
  void absorb(Group& into, Group& from);
  /// Forgets the group's rows.
  void clear(Group& group);
  /// Frees what the group has outside itself, before it is erased.
  void release(Group& group);

  /// Makes the group's rows the pane that is being read. The group must stay as it is meanwhile.
  void read(const Group& group);
  /// Adds another group's rows to that pane.
  void read_also(const Group& group);

  /// The encoded values that an aggregate of the pane has collected. A record's are its fields.
  std::vector<std::string_view> collected(std::size_t aggregate) const;
  /// Appends the pane's aggregates, encoded.
  void write_aggregates(std::string& out) const;

 private:
  void reset_accumulators(Group& group) const;
  void merge_accumulators(Group& into, const Group& from) const;
  void collect(std::size_t place, const arrow::RecordBatch& columns, std::span<const RowId> rows,
               std::span<Group* const> groups);
  void read_collections(const Group& group);
  void write_aggregate(std::size_t index, ByteWriter& out) const;

  const GroupingPlan& plan_;
  BagStore* bags_;
  /// For each aggregate, where a group has it among its words, accumulators or collections.
  std::vector<std::size_t> places_;
  std::size_t words_;
  std::size_t accumulators_ = 0;

  const Group* pane_ = nullptr;
  /// The pane's values for each collection, each after its length.
  std::vector<std::string> collected_;
  /// For a pane that is read from several groups.
  Group merged_;

  Group decoded_;
  std::vector<Word*> word_targets_;
  std::vector<Accumulator*> accumulator_targets_;
};

}  // namespace millrace
