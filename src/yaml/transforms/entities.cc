#include "operators/stateful/entities.h"

#include "yaml/catalogue.h"

namespace millrace {
namespace {

Transform build_entities(const StepSpec& step) {
  const Config& config = step.config;
  EntityOptions options{.key = config["key"].texts(),
                        .id = config["id"].texts(),
                        .timeout = config["timeout"].maybe(&Config::duration),
                        .remember = config["remember"].maybe(&Config::duration)};
  if (config["min_events"]) options.min_events = config["min_events"].integer();
  if (config["max_events"]) options.max_events = config["max_events"].integer();
  options.make_test = sql_completeness(step.input().schema, options.key, config["complete"].sql());
  return plan_entities(step.input(), std::move(options));
}

}  // namespace

void add_entities_step(Catalogue& catalogue) {
  using enum Option::Type;
  catalogue.add(
      {.name = "BuildEntities",
       .summary = "Gathers each key's events, and emits them as the list `events`, in event order, "
                  "once they are complete.",
       .options = {{"key", texts, "The fields that identify an entity.", kRequired},
                   {"complete", text,
                    "A SQL condition over all of an entity's events, as after HAVING.", kRequired},
                   {"id", texts,
                    "With the key, the fields that make two events the same one. By default, all."},
                   {"timeout", duration,
                    "How long an entity may take, in event time from its earliest event. Its "
                    "events then become dead letters. By default, until the input ends."},
                   {"remember", duration,
                    "How long after its timeout an event's repeats are recognised. For good by "
                    "default."},
                   {"min_events", integer, "Skips the test for an entity with fewer events."},
                   {"max_events", integer,
                    "An entity that is not complete at this many events fails. By default 1000."}},
       .build = build_entities});
}

}  // namespace millrace
