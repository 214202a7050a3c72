#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "host/clock.h"
#include "yaml/expectation.h"
#include "yaml/pipeline_file.h"

namespace millrace {

/// One of a file's `tests:`, ready for run_serially(). Its graph has only the steps between its
/// mocks and its expectations, and none of the pipeline's sinks.
struct PipelineTest {
  std::string name;
  Graph graph;
  /// It stands still unless a script moves it.
  Clock clock;
  std::vector<Expectation> expectations;
};

/// The `tests:` of `suite`, which is the file itself or another. Throws PipelineError if any of
/// them is wrong, or if there are none.
std::vector<PipelineTest> build_tests(const PipelineFile& file, const Config& suite,
                                      const Catalogue& catalogue);

}  // namespace millrace
