#include "io/lookup/open_table.h"
#include "operators/rows/lookup_join.h"
#include "operators/rows/sql_step.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/read.h"
#include "yaml/transforms/renamings.h"

namespace millrace {
namespace {

using Type = Option::Type;

std::vector<Option> lookup_join_options() {
  std::vector<Option> options{
      {"path", Type::text, "A CSV, JSON or Parquet file or glob. With `query`, a DuckDB database.",
       kRequired},
      {"query", Type::text, "The SELECT that gives the table."},

      {"refresh", Type::duration, "How often to read the table again. By default, once a run."},
      {"key", Type::any, "The fields to match, or a map from each to the table's column.",
       kRequired},
      {"fields", Type::any,
       "The columns to add, or a map from new names to them. By default, all but the key."},
      {.name = "unmatched",
       .type = Type::choice,
       .help = "What becomes of a row with no match. By default it is kept, with NULLs.",
       .choices = {"keep", "drop", "dead_letter"}},
      {"many", Type::flag,
       "Whether a row may match several, and go on once for each. By default it is a dead "
       "letter."}};
  options.append_range(table_file_options());
  return options;
}

Transform build_lookup_join(const StepSpec& step) {
  using enum LookupJoin::Unmatched;
  const Config& config = step.config;
  const std::string path = config["path"].text();
  const std::string query = config["query"].maybe(&Config::sql).value_or("");
  const ReadOptions read = read_options_in(config, RecordFormat::csv);
  LookupJoin options{.table = {.name = path,
                               .open = table_opener(path, query, read),
                               .refresh = config["refresh"].maybe(&Config::duration),
                               .schema = read.schema},
                     .key = renamings_in<LookupJoin::Pair>(config["key"]),
                     .fields = renamings_in<LookupJoin::Pair>(config["fields"]),
                     .many = config["many"].flag_or(false)};
  if (const Config unmatched = config["unmatched"]) {
    options.unmatched = unmatched.choice<LookupJoin::Unmatched>(
        {{"keep", keep}, {"drop", drop}, {"dead_letter", dead_letter}});
  }
  return plan_lookup_join(step.input(), std::move(options));
}

Transform build_sql(const StepSpec& step) {
  const Config query = step.config["query"];
  return query.blame(
      [&] { return plan_sql(step.name, step.inputs, step.input_names, query.sql()); });
}

}  // namespace

void add_query_steps(Catalogue& catalogue) {
  catalogue.add({.name = "LookupJoin",
                 .summary = "Adds to each row the columns of a table's row that has its key.",
                 .options = lookup_join_options(),
                 .build = build_lookup_join});
  catalogue.add({.name = "Sql",
                 .summary = "Runs a query over its inputs, a row or a window at a time.",
                 .options = {{"query", Type::text,
                              "A SELECT whose tables are the inputs. A lone input is also "
                              "PCOLLECTION.",
                              kRequired}},
                 .inputs = StepType::Inputs::several,
                 .build = build_sql});
}

}  // namespace millrace
