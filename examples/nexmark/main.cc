// The Nexmark queries that need state or a combiner of their own. The rest are pipeline files.

#include <map>

#include "q3.h"
#include "q4.h"
#include "q6.h"
#include "q7.h"

namespace nexmark {

struct Options {
  std::string query;
  std::string input;
  std::string warehouse;
};

void build(Pipeline& pipeline, const Options& options) {
  const std::map<std::string, decltype(&q3::build)> queries{
      {"q3", q3::build}, {"q4", q4::build}, {"q6", q6::build}, {"q7", q7::build}};
  const auto query = queries.find(options.query);
  if (query == queries.end()) {
    throw PipelineError("--query is q3, q4, q6 or q7. The other queries are pipeline files.");
  }
  query->second(pipeline, options.input) |
      WriteToDuckDB{.path = options.warehouse, .table = options.query};
}

}  // namespace nexmark

int main(int argc, char** argv) {
  using nexmark::Options;
  const millrace::About about{
      .name = "nexmark",
      .summary = "Runs one query of the Nexmark suite.",
      .options = {{&Options::query, "q3, q4, q6 or q7, which also names the table", "NAME", true},
                  {&Options::input, "The events, from example-nexmark-events", "GLOB", true},
                  {&Options::warehouse, "The DuckDB file to write", "FILE", true}}};
  return millrace::run(argc, argv, about, nexmark::build);
}
