#include "sql/batch_table.h"

#include <map>
#include <mutex>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/hash.h"
#include "base/invariant.h"
#include "base/text.h"
#include "sql/database.h"
#include "sql/vectors.h"

namespace millrace::sql {
namespace {

constexpr const char* kFunction = "millrace_batches";

struct Definition {
  SchemaPtr schema;
  BatchTable::Opener open;
  int threads;
};

/// SQL can only pass values to a table function, so each table is found by a random name.
struct Registry {
  std::mutex mutex;
  std::map<std::string, Definition> tables;
};

Registry& registry() {
  static Registry tables;
  return tables;
}

std::string enrol(Definition definition) {
  std::string id = random_id();
  const std::scoped_lock lock(registry().mutex);
  registry().tables.emplace(id, std::move(definition));
  return id;
}

struct Scan {
  BatchTable::Supplier supplier;
  std::vector<idx_t> columns;
};

/// One thread's place in a scan.
struct Cursor {
  BatchTable::Supplier next;
  /// DuckDB is done with the strings of one chunk by the time that it asks for the next.
  std::optional<Batch> batch;
  std::span<const RowId> rows_left;
};

template <class T>
void destroy(void* object) {
  delete static_cast<T*>(object);
}

/// No exception may cross the C API.
template <class Info, void (*callback)(Info), void (*set_error)(Info, const char*)>
void guarded(Info info) {
  try {
    callback(info);
  } catch (const std::exception& error) {
    set_error(info, error.what());
  }
}

void bind(duckdb_bind_info info) {
  const std::string id = adopt(duckdb_get_varchar(Value(duckdb_bind_get_parameter(info, 0)).get()));
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().tables.find(id);
  if (found == registry().tables.end()) throw Error("there are no such batches");
  for (const auto& field : found->second.schema->fields()) {
    duckdb_bind_add_result_column(info, field->name().c_str(), to_duckdb(*field->type()).get());
  }
  duckdb_bind_set_bind_data(info, new Definition(found->second), destroy<Definition>);
}

void start_scan(duckdb_init_info info) {
  const auto& table = *static_cast<const Definition*>(duckdb_init_get_bind_data(info));
  auto* scan = new Scan{table.open()};
  duckdb_init_set_init_data(info, scan, destroy<Scan>);
  for (idx_t i = 0; i < duckdb_init_get_column_count(info); ++i) {
    scan->columns.push_back(duckdb_init_get_column_index(info, i));
  }
  duckdb_init_set_max_threads(info, table.threads);
}

void start_thread(duckdb_init_info info) {
  duckdb_init_set_init_data(info, new Cursor, destroy<Cursor>);
}

void fill(duckdb_function_info info, duckdb_data_chunk chunk) {
  const auto& scan = *static_cast<const Scan*>(duckdb_function_get_init_data(info));
  auto& [next, batch, rows_left] = *static_cast<Cursor*>(duckdb_function_get_local_init_data(info));
  if (!next) next = scan.supplier;
  while (rows_left.empty()) {
    batch = next();
    if (!batch) return;
    rows_left = batch->rows();
  }
  const auto rows = rows_left.first(std::min<std::size_t>(rows_left.size(), duckdb_vector_size()));
  rows_left = rows_left.subspan(rows.size());
  const auto& columns = batch->columns->column_data();
  for (std::size_t i = 0; i < scan.columns.size(); ++i) {
    // A query that only counts rows asks for a column that is not there, and never reads it.
    if (scan.columns[i] >= columns.size()) continue;
    write_vector(*columns[scan.columns[i]], rows, duckdb_data_chunk_get_vector(chunk, i));
  }
  duckdb_data_chunk_set_size(chunk, rows.size());
}

void fill_guarded(duckdb_function_info info, duckdb_data_chunk chunk) {
  try {
    fill(info, chunk);
  } catch (const std::exception& error) {
    duckdb_function_set_error(info, error.what());
  }
}

}  // namespace

BatchTable::BatchTable(SchemaPtr schema, Supplier supplier)
    : id_(enrol({std::move(schema),
                 [shared = std::make_shared<Supplier>(std::move(supplier))]() -> Supplier {
                   return [shared] { return (*shared)(); };
                 },
                 1})) {}

BatchTable::BatchTable(SchemaPtr schema, Opener opener, int threads)
    : id_(enrol({std::move(schema), std::move(opener), threads})) {}

BatchTable::~BatchTable() {
  const std::scoped_lock lock(registry().mutex);
  registry().tables.erase(id_);
}

std::string BatchTable::sql() const { return message("{}('{}')", kFunction, id_); }

BatchTable::Supplier BatchTable::supply(std::span<const Batch> batches) {
  return [batches]() mutable -> std::optional<Batch> {
    if (batches.empty()) return std::nullopt;
    return std::exchange(batches, batches.subspan(1)).front();
  };
}

void BatchTable::install(duckdb_connection connection) {
  const Owned<duckdb_table_function, duckdb_destroy_table_function> owned(
      duckdb_create_table_function());
  duckdb_table_function function = owned.get();
  duckdb_table_function_set_name(function, kFunction);
  duckdb_table_function_add_parameter(function, to_duckdb(*arrow::utf8()).get());
  duckdb_table_function_supports_projection_pushdown(function, true);
  duckdb_table_function_set_bind(function, guarded<duckdb_bind_info, bind, duckdb_bind_set_error>);
  duckdb_table_function_set_init(function,
                                 guarded<duckdb_init_info, start_scan, duckdb_init_set_error>);
  duckdb_table_function_set_local_init(function, start_thread);
  duckdb_table_function_set_function(function, fill_guarded);
  invariant(duckdb_register_table_function(connection, function) == DuckDBSuccess,
            "a new database takes our table function");
}

}  // namespace millrace::sql
