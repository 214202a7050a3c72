#pragma once

#include <memory>
#include <string>

#include "replay/chosen_files.h"

namespace millrace {

/// Where a job's brokers and pipes are archived, and which of its runs to read there.
struct ArchivedRuns {
  std::string root;
  /// Unsaid, it is the last.
  Runs runs = Runs::unsaid;
};

/// All that `source` has delivered, as a source that ends: its archive, or else its files as they
/// are now. It takes nothing away from a job. Throws PipelineError if there can be none.
std::unique_ptr<Source> raw_events_of(std::unique_ptr<Source> source, const std::string& step,
                                      const ArchivedRuns& archive);

}  // namespace millrace
