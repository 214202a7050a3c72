#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "millrace/context.h"
#include "millrace/detail/codec.h"

namespace millrace {

/// Where a lookup table's rows come from.
struct TableSource {
  /// A CSV, JSON or Parquet file, or a glob of them. With `query`, a DuckDB database.
  std::string path;
  std::string query{};
  /// How long a reading serves. Without it, the table is read once a run.
  std::optional<Duration> refresh{};
};

namespace detail {

/// One reading of a table.
class SideRows {
 public:
  virtual Type::Items all() const = 0;
  virtual const void* find(std::string_view key) const = 0;

 protected:
  ~SideRows() = default;
};

std::shared_ptr<SideTable> open_side_table(const TableSource& source, const Type& record,
                                           std::function<std::string(const void*)> key_of);

}  // namespace detail

/// A table in memory that any step's function can capture and read. Copies share it. What it
/// returns is good for the length of one call.
///
///     const SideInput teams(&Team::id, {.path = "teams.csv", .refresh = 5min});
///     ... [teams](const Goal& goal, Context& context) { teams.find(context, goal.team) ... }
template <class Record, class Key>
class SideInput {
 public:
  /// Throws PipelineError if the table cannot be read as Records.
  SideInput(Key Record::* key, const TableSource& source)
      : table_(detail::open_side_table(source, detail::type_of<Record>(), [key](const void* row) {
          return detail::encoded(static_cast<const Record*>(row)->*key);
        })) {}

  /// The first row with that key, or null.
  const Record* find(const Context& context, const Key& key) const {
    return static_cast<const Record*>(context.rows_of(*table_).find(detail::encoded(key)));
  }

  std::span<const Record> all(const Context& context) const {
    const auto [first, count] = context.rows_of(*table_).all();
    return {static_cast<const Record*>(first), count};
  }

 private:
  std::shared_ptr<detail::SideTable> table_;
};

}  // namespace millrace
