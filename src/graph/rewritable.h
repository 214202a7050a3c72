#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "graph/sink.h"

namespace millrace {

/// The rows of a target that a replay's first commit removes, to make way for its own.
struct Rewrite {
  /// A condition in the SQL that DuckDB and Postgres share. Empty means all.
  std::string rows;
  /// The one field that it tests, if it tests a time.
  std::string field;
};

/// How many rows a commit would touch. Only a table with a key has changed ones.
struct Difference {
  std::int64_t added = 0;
  std::int64_t changed = 0;
  std::int64_t removed = 0;
};

/// A sink that can take back what earlier runs wrote.
class RewritableSink : public Sink {
 public:
  /// Comes before open(), and again before the first commit if the condition has narrowed. Throws
  /// PipelineError if it cannot remove just those rows.
  virtual void rewrite(const Rewrite& rewrite) = 0;

  /// What committing the run's first epoch would do, if it can tell. It changes nothing. `epochs`
  /// are those of every sink, since some may share its table.
  virtual std::optional<Difference> preview(std::span<const Committable> /*epochs*/) { return {}; }
};

}  // namespace millrace
