#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Entities that may be complete.
struct Candidates {
  /// Each entity's events in event order, one entity after another.
  ColumnsPtr events;
  /// Where each entity's events begin, and where those of the last end.
  std::vector<std::int32_t> bounds{0};

  std::size_t size() const { return bounds.size() - 1; }
};

/// Whether an entity is complete, or why that could not be told.
using Completeness = std::expected<bool, std::string>;
/// Gives an answer for each candidate.
using CompletenessTest = std::move_only_function<std::vector<Completeness>(const Candidates&)>;

struct EntityOptions {
  std::vector<std::string> key;
  /// With the key, what makes two events the same one. If empty, every field.
  std::vector<std::string> id;
  /// How long an entity may take, in event time from its earliest event. Without it, an incomplete
  /// one waits for the end of the input.
  std::optional<Duration> timeout;
  /// How long after its timeout an event's repeats are still recognised. Without it, for good.
  std::optional<Duration> remember;
  /// The test is skipped for an entity with fewer events.
  std::int64_t min_events = 1;
  /// An entity that reaches this many and is not complete fails. Each test reads all of them.
  std::int64_t max_events = 1000;
  /// Called once for each shard.
  std::function<CompletenessTest()> make_test;
};

/// Gathers each key's events, whatever their windows, and tests them after each new one. A complete
/// entity is emitted as the key's fields and a list named `events`, at the time of its latest
/// event. Every event of an entity that fails or times out becomes a dead letter.
Transform plan_entities(const Shape& input, EntityOptions options);

/// For EntityOptions::make_test. `condition` is what would follow HAVING in a query over one
/// entity's events: `count(*) = max(parts)`. Throws PipelineError.
std::function<CompletenessTest()> sql_completeness(const SchemaPtr& events,
                                                   const std::vector<std::string>& key,
                                                   const std::string& condition);

}  // namespace millrace
