#include "cli/run_tests.h"

#include "base/text.h"
#include "cli/print.h"
#include "engine/serial_runner.h"
#include "yaml/pipeline_test.h"

namespace millrace {

Exit run_tests(const PipelineFile& file, const Config& suite, const Catalogue& catalogue) {
  const std::vector<PipelineTest> tests = build_tests(file, suite, catalogue);
  std::size_t failed = 0;
  for (const PipelineTest& test : tests) {
    run_serially(test.graph, test.clock);
    std::string differences;
    for (const Expectation& each : test.expectations) differences += each.differences();
    print(message("{}  {}\n{}", differences.empty() ? "pass" : "FAIL", test.name, differences));
    if (!differences.empty()) ++failed;
  }
  print(message("\n{} passed, {} failed.\n", tests.size() - failed, failed));
  return failed == 0 ? Exit::done : Exit::failed;
}

}  // namespace millrace
