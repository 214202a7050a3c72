#include "sql/sandbox.h"

#include <arrow/type.h>

#include "base/invariant.h"
#include "base/text.h"
#include "sql/vectors.h"

namespace millrace::sql {
namespace {

template <class T>
const T* argument(duckdb_data_chunk arguments, idx_t index) {
  return static_cast<const T*>(
      duckdb_vector_get_data(duckdb_data_chunk_get_vector(arguments, index)));
}

void report(duckdb_function_info /*info*/, duckdb_data_chunk arguments, duckdb_vector result) {
  const auto* rows = argument<std::int64_t>(arguments, 0);
  const auto* expressions = argument<std::int64_t>(arguments, 1);
  const auto* reasons = argument<duckdb_string_t>(arguments, 2);
  std::uint64_t* failed = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(arguments, 2));
  const idx_t size = duckdb_data_chunk_get_size(arguments);
  std::fill_n(static_cast<bool*>(duckdb_vector_get_data(result)), size, false);
  for (idx_t i = 0; i < size; ++i) {
    if (!duckdb_validity_row_is_valid(failed, i)) continue;
    reports().emplace_back(rows[i], expressions[i], std::string(view_of(reasons[i])));
  }
}

std::shared_ptr<Database> open_sandbox() {
  auto database = Database::in_memory({{"threads", "1"}});
  Connection setup(database);
  setup.run(
      "SET temp_directory = ''; SET GLOBAL ieee_floating_point_ops = false;"
      "SET enable_external_access = false; SET lock_configuration = true");

  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> owned(
      duckdb_create_scalar_function());
  duckdb_scalar_function function = owned.get();
  duckdb_scalar_function_set_name(function, "millrace_fail");
  for (const TypePtr& type : {arrow::int64(), arrow::int64(), arrow::utf8()}) {
    duckdb_scalar_function_add_parameter(function, to_duckdb(*type).get());
  }
  duckdb_scalar_function_set_return_type(function, to_duckdb(*arrow::boolean()).get());
  duckdb_scalar_function_set_volatile(function);
  duckdb_scalar_function_set_special_handling(function);
  duckdb_scalar_function_set_function(function, report);
  invariant(duckdb_register_scalar_function(setup.handle(), function) == DuckDBSuccess,
            "a new database takes our function");
  return database;
}

bool is_caused_by_data(const Error& error) {
  switch (error.type()) {
    case DUCKDB_ERROR_OUT_OF_MEMORY:
    case DUCKDB_ERROR_INTERRUPT:
    case DUCKDB_ERROR_INTERNAL:
    case DUCKDB_ERROR_FATAL: return false;
    default: return true;
  }
}

}  // namespace

Connection connect_to_sandbox() {
  // Never closed: it holds nothing to save, and taking it apart would only delay the exit.
  static const auto* const database = new std::shared_ptr<Database>(open_sandbox());
  return Connection(*database);
}

std::expected<ColumnsPtr, std::string> try_query(Statement& query) {
  try {
    return query.run().rest();
  } catch (const Error& error) {
    if (!is_caused_by_data(error)) throw;
    return std::unexpected(error.summary());
  }
}

std::string narrowed(const Statement& statement, idx_t column, const std::string& expression) {
  const duckdb_type type = duckdb_prepared_statement_column_type(statement.handle(), column);
  return type == DUCKDB_TYPE_HUGEINT ? message("CAST({} AS BIGINT)", expression) : expression;
}

std::vector<Report>& reports() {
  thread_local std::vector<Report> reported;
  return reported;
}

}  // namespace millrace::sql
