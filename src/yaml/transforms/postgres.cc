#include "io/postgres/postgres.h"

#include "yaml/secrets.h"
#include "yaml/transforms/schema_option.h"
#include "yaml/transforms/sink_options.h"

namespace millrace {
namespace {

using Type = Option::Type;

/// Puts what both steps share around what is the step's own.
StepType postgres_step(StepType step) {
  step.options.insert_range(
      step.options.begin(),
      std::vector<Option>{
          {"url", Type::text, "postgresql://host/database, or its JDBC form.", kRequired},
          {"username", Type::text, "By default the URL's, or PGUSER."},
          {"password", Type::text,
           "Best written `${NAME}`. By default PGPASSWORD, or ~/.pgpass."}});
  for (const char* name : {"driver_class_name", "driver_jars", "type"}) {
    step.lacks.emplace_back(name, "It uses no JDBC driver, so remove this.");
  }
  for (const char* name : {"connection_properties", "connection_init_sql"}) {
    step.lacks.emplace_back(name, "Add libpq's parameters, such as `options`, to `url`.");
  }
  for (const char* name : {"fetch_size", "batch_size", "num_partitions", "partition_column",
                           "output_parallelization", "disable_auto_commit", "auto_sharding"}) {
    step.lacks.emplace_back(name, "Rows stream through one COPY, so remove this.");
  }
  return step;
}

PostgresLogin login_in(const Config& config) {
  return {.url = from_environment(config["url"]),
          .username = from_environment(config["username"]),
          .password = from_environment(config["password"])};
}

}  // namespace

void add_postgres_steps(Catalogue& catalogue) {
  catalogue.add(postgres_step({.name = "ReadFromPostgres",
                               .summary = "Reads a Postgres table, or the result of a query, once.",
                               .options = {{"table", Type::text, "`name` or `schema.name`."},
                                           {"query", Type::text, "A SELECT, in place of `table`."},
                                           schema_option()},
                               .build = [](const StepSpec& step) {
                                 const Config& config = step.config;
                                 return postgres_connector().read(
                                     {.login = login_in(config),
                                      .table = config["table"].text_or(""),
                                      .query = config["query"].maybe(&Config::sql).value_or(""),
                                      .schema = schema_in(config["schema"])});
                               }}));
  catalogue.add(postgres_step(
      {.name = "WriteToPostgres",
       .summary = "Writes rows to a Postgres table.",
       .options = {{"table", Type::text, "`name` or `schema.name`.", kRequired},
                   key_option(),
                   order_by_option(),
                   create_disposition_option(),
                   disposition_option(),
                   rejected_rows_option()},
       .lacks = {{"query", "Name a `table`, and give it a `key` to replace rows."}},
       .build = [](const StepSpec& step) {
         return postgres_connector().write({login_in(step.config), table_options_in(step.config)},
                                           step.input().schema);
       }}));
}

}  // namespace millrace
