#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "graph/source.h"

namespace millrace {

/// Where a lookup table's rows come from.
struct LookupSource {
  /// For messages.
  std::string name;
  /// Makes a new bounded source for each reading: of the schema given, or for null of its own.
  std::function<std::unique_ptr<Source>(const SchemaPtr&)> open;
  /// How long a reading serves, in processing time. Without it, the table is read once a run.
  std::optional<Duration> refresh;
  /// The columns to read, by name, and their types. Without it, they are inferred.
  SchemaPtr schema;
};

/// A table that is held in memory and shared by every thread of a step.
class LookupTable {
 public:
  /// Settles the schema. Throws PipelineError if the source cannot be read.
  explicit LookupTable(LookupSource source);

  const SchemaPtr& schema() const { return source_.schema; }

  /// Every row, read again if that is due. The pointer stays the same until then, so whatever is
  /// built from the rows can be kept by it. If a refresh fails, the last reading serves on and the
  /// user is told; if the first fails, it throws JobError. Safe on any thread.
  ColumnsPtr rows(Timestamp now);

 private:
  LookupSource source_;
  std::mutex mutex_;
  ColumnsPtr rows_;
  Timestamp due_ = kBeginningOfTime;
};

}  // namespace millrace
