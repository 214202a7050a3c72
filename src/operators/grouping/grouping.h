#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/transform.h"
#include "model/trigger_machine.h"
#include "operators/grouping/combiner.h"
#include "operators/grouping/flat_combiners.h"

namespace millrace {

class Contents;

/// One thing that each group keeps about the rows of one input. With neither kind of combiner, it
/// collects their values.
struct Aggregate {
  std::string name;
  int input = 0;
  std::vector<int> columns;
  /// The value is a record of `columns`, rather than the only one of them.
  bool as_record = false;
  /// It collects lists, and its result lists their items.
  bool concatenates = false;
  /// What it does, for the state's layout.
  std::string function = "collect";
  std::shared_ptr<const FlatCombiner> flat;
  std::shared_ptr<const Combiner> combiner;

  bool collects() const { return !flat && !combiner; }
  /// Reads the field `value`, or if that is empty a record of every field not in `except`.
  void read(const arrow::Schema& schema, const std::string& value,
            const std::vector<int>& except = {});
  TypePtr value_type(const arrow::Schema& schema) const;
  TypePtr result_type(const arrow::Schema& schema) const;
};

/// Appends a pane's rows to `rows` as a RowEncoder would, and returns how many there are. `key` is
/// encoded likewise. An exception makes a dead letter of the pane.
using PaneFunction = std::move_only_function<std::int64_t(std::string_view key,
                                                          const Contents& pane, std::string& rows)>;

/// A pane's rows are built in memory, and one Arrow column can hold only so much.
void check_pane_size(std::size_t bytes);

/// What tells one kind of grouping step from another. Windows, triggers and panes are the same.
struct Grouping {
  struct Input {
    Shape shape;
    std::vector<int> key;
  };

  std::string step;
  std::vector<Input> inputs;
  /// If not, the key gets one more field, an INT64 that keeps rows with a NULL in their key apart
  /// from those of other inputs.
  bool nulls_match = true;
  std::vector<Aggregate> aggregates;

  /// Without a function, a pane is one row: the key, then the aggregates.
  std::function<PaneFunction()> make_pane_function;
  /// The rows that the function writes.
  SchemaPtr written;
  /// Which of their columns are emitted, in order. Empty for all.
  std::vector<int> shown;
  /// A pane may lack a row that the one before it had, so it must retract that one's rows.
  bool rows_can_vanish = false;

  /// Throws PipelineError unless every input's key has the same types.
  SchemaPtr key_schema() const;
};

/// A Grouping with everything that follows from its windowing. Its operators share it.
struct GroupingPlan : Grouping {
  enum class Layout : std::uint8_t {
    /// A row has one window, which is part of its key.
    single,
    /// Windows overlap.
    sliding,
    sessions,
  };

  explicit GroupingPlan(Grouping grouping);

  Windowing windowing;
  TriggerMachine trigger;
  Layout layout;
  SchemaPtr keys;
  /// A field for each aggregate.
  SchemaPtr results;
  /// The bytes after the key's fields that name a window in the `single` layout.
  std::size_t window_bytes = 0;
  /// Sliding windows share the state of the slices that they cover.
  bool sliced = false;
  /// Rows may be combined before the exchange.
  bool combines_early = false;
  bool retracts = false;
  std::shared_ptr<Transform::Demands> demands = std::make_shared<Transform::Demands>();
};

/// An INT64 or a TIMESTAMP that is not NULL, as a RowEncoder writes it.
inline constexpr std::size_t kEncodedTimeBytes = 9;

Transform plan_grouping(Grouping grouping);

/// Throws PipelineError if the windows need an event time that the rows lack.
void check_event_time(const Shape& input, const Windowing& windowing);
/// Throws PipelineError if two fields have one name. `mend` says what to do then.
void check_unique_names(const arrow::Schema& schema, std::string_view mend);

}  // namespace millrace
