#include "operators/deduplicate/deduplicate.h"

#include "yaml/catalogue.h"

namespace millrace {

void add_deduplicate_step(Catalogue& catalogue) {
  catalogue.add(
      {.name = "Deduplicate",
       .summary = "Keeps the first row of each key.",
       .options = {{"key", Option::Type::texts, "The fields that identify a row.", kRequired},
                   {"within", Option::Type::duration,
                    "How long a key is remembered, in event time. For good by default."}},
       .build = [](const StepSpec& step) {
         return plan_deduplicate(step.input(), step.config["key"].texts(),
                                 step.config["within"].maybe(&Config::duration));
       }});
}

}  // namespace millrace
