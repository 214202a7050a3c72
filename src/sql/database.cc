#include "sql/database.h"

#include <condition_variable>
#include <filesystem>
#include <future>
#include <mutex>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/utf8.h>

#include "base/text.h"
#include "data/json_text.h"
#include "sql/batch_table.h"
#include "sql/quote.h"
#include "sql/vectors.h"

namespace millrace::sql {
namespace {

/// The database files that this process has open.
struct OpenFiles {
  struct File {
    std::weak_ptr<Database> database;
    Database::Access access;
  };

  std::mutex mutex;
  std::condition_variable closed;
  std::map<std::string, File> by_path;
};

OpenFiles& open_files() {
  static OpenFiles files;
  return files;
}

/// The instance that a HeadStart has begun.
class SpareInstance {
 public:
  using Coming = std::future<std::shared_ptr<Database>>;

  static std::shared_ptr<Database> make() { return Database::in_memory({{"threads", "1"}}); }

  static Coming exchange(Coming next = {}) {
    static std::mutex mutex;
    static Coming spare;
    const std::scoped_lock lock(mutex);
    return std::exchange(spare, std::move(next));
  }
};

TypePtr column_type(const std::string& name, const LogicalType& type) {
  try {
    return from_duckdb(type.get());
  } catch (const Error& error) {
    throw Error(message("column `{}`: {}", name, error.what()));
  }
}

}  // namespace

std::string Error::explanation() const {
  std::string_view text = what();
  text = text.substr(0, text.find("\n\nLINE "));
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  constexpr std::string_view kLabelEnd = " Error: ";
  constexpr std::size_t kLongestLabel = 24;
  if (const std::size_t end = text.find(kLabelEnd); end <= kLongestLabel) {
    text.remove_prefix(end + kLabelEnd.size());
  }
  return std::string(text);
}

std::string Error::summary() const {
  const std::string text = explanation();
  return text.substr(0, text.find('\n'));
}

void Result::Release::operator()(duckdb_result* result) const {
  duckdb_destroy_result(result);
  delete result;
}

Result::Result(duckdb_result result) : result_(new duckdb_result(result)) { check(); }

void Result::check() const {
  if (const char* error = duckdb_result_error(result_.get())) {
    throw Error(error, duckdb_result_error_type(result_.get()));
  }
}

SchemaPtr Result::schema() const {
  arrow::FieldVector fields;
  for (idx_t column = 0; column < duckdb_column_count(result_.get()); ++column) {
    const std::string name = duckdb_column_name(result_.get(), column);
    const LogicalType type(duckdb_column_logical_type(result_.get(), column));
    fields.push_back(arrow::field(name, column_type(name, type)));
  }
  return arrow::schema(std::move(fields));
}

ColumnsPtr Result::read(std::int64_t max_rows) {
  std::vector<DataChunk> chunks;
  std::int64_t rows = 0;
  while (rows < max_rows && !exhausted_) {
    DataChunk chunk(duckdb_fetch_chunk(*result_));
    exhausted_ = !chunk;
    if (exhausted_) break;
    rows += duckdb_data_chunk_get_size(chunk.get());
    chunks.push_back(std::move(chunk));
  }
  check();

  const SchemaPtr fields = schema();
  arrow::ArrayVector columns;
  for (int column = 0; column < fields->num_fields(); ++column) {
    std::vector<VectorPart> parts;
    parts.reserve(chunks.size());
    for (const DataChunk& chunk : chunks) {
      parts.push_back({.vector = duckdb_data_chunk_get_vector(chunk.get(), column),
                       .size = duckdb_data_chunk_get_size(chunk.get())});
    }
    const LogicalType type(duckdb_column_logical_type(result_.get(), column));
    columns.push_back(read_vectors(type.get(), parts));
  }
  return arrow::RecordBatch::Make(fields, rows, std::move(columns));
}

ColumnsPtr Result::next(std::int64_t max_rows) {
  ColumnsPtr columns = read(max_rows);
  return columns->num_rows() == 0 ? nullptr : columns;
}

ColumnsPtr Result::rest() { return read(INT64_MAX); }

std::vector<std::vector<std::optional<std::string>>> Result::texts() {
  const ColumnsPtr columns = rest();
  std::vector<std::vector<std::optional<std::string>>> rows(columns->num_rows());
  for (const ArrayPtr& column : columns->columns()) {
    for (std::int64_t row = 0; row < columns->num_rows(); ++row) {
      auto& text = rows[row].emplace_back();
      if (column->IsValid(row)) write_plain_value(*column, row, text.emplace());
    }
  }
  return rows;
}

std::int64_t Result::rows_changed() const { return duckdb_rows_changed(result_.get()); }

bool Result::is_query() const {
  return duckdb_result_return_type(*result_) == DUCKDB_RESULT_TYPE_QUERY_RESULT;
}

Result Statement::run(const std::vector<std::string>& parameters) {
  idx_t number = 0;
  for (const std::string& text : parameters) {
    if (duckdb_bind_varchar_length(handle(), ++number, text.data(), text.size()) == DuckDBError) {
      throw Error(message("parameter {} is not UTF-8, or the statement has no use for it", number));
    }
  }
  duckdb_result result{};
  duckdb_execute_prepared(handle(), &result);
  return Result(result);
}

Result Statement::stream() {
  duckdb_result result{};
  duckdb_execute_prepared_streaming(handle(), &result);
  return Result(result);
}

SchemaPtr Statement::schema() const {
  arrow::FieldVector fields;
  for (idx_t column = 0; column < duckdb_prepared_statement_column_count(handle()); ++column) {
    const std::string name = adopt(duckdb_prepared_statement_column_name(handle(), column));
    const LogicalType type(duckdb_prepared_statement_column_logical_type(handle(), column));
    fields.push_back(arrow::field(name, column_type(name, type)));
  }
  return arrow::schema(std::move(fields));
}

bool Statement::is_select() const {
  return duckdb_prepared_statement_type(handle()) == DUCKDB_STATEMENT_TYPE_SELECT;
}

Database::Database(const std::string& path, Settings settings) {
  settings["autoinstall_known_extensions"] = "false";
  settings["autoload_known_extensions"] = "false";
  // In DuckDB 1.5 this mixes up columns and drops rows where a query filters on row_number().
  settings["disabled_optimizers"] = "top_n_window_elimination";
  duckdb_config config = nullptr;
  duckdb_create_config(&config);
  const Owned<duckdb_config, duckdb_destroy_config> owned_config(config);
  for (const auto& [name, value] : settings) {
    if (duckdb_set_config(config, name.c_str(), value.c_str()) == DuckDBError) {
      throw Error(message("DuckDB does not take `{}` for its option {}", value, name));
    }
  }

  duckdb_database database = nullptr;
  char* failure = nullptr;
  if (duckdb_open_ext(path.c_str(), &database, config, &failure) == DuckDBError) {
    const Error error(adopt(failure));
    if (error.summary().starts_with("Could not set lock")) {
      throw Unavailable(message("{} is locked by another program: {}", path, error.summary()));
    }
    throw Error(message("cannot open {}: {}", path, error.summary()), DUCKDB_ERROR_IO);
  }
  database_.reset(database);

  Connection setup(std::shared_ptr<Database>(std::shared_ptr<void>(), this));
  // Otherwise results would depend on the machine's time zone and locale.
  setup.run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
  BatchTable::install(setup.handle());
}

std::shared_ptr<Database> Database::in_memory(const Settings& settings) {
  return std::make_shared<Database>(":memory:", settings);
}

std::shared_ptr<Database> Database::open(const std::string& path, Access access,
                                         const Settings& settings) {
  const std::string name = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  OpenFiles& files = open_files();
  std::shared_ptr<Database> database;  // Closing it takes the lock, so it must outlast the lock.
  std::unique_lock lock(files.mutex);
  files.closed.wait(lock, [&] {
    const auto file = files.by_path.find(name);
    if (file != files.by_path.end()) database = file->second.database.lock();
    return file == files.by_path.end() || database;
  });
  if (database) {
    if (access == Access::write && files.by_path.at(name).access == Access::read) {
      throw Unavailable(message("{} is being read", path));
    }
    return database;
  }

  Settings all = settings;
  all["access_mode"] = access == Access::read ? "READ_ONLY" : "READ_WRITE";
  database =
      std::shared_ptr<Database>(new Database(name, std::move(all)), [&files, name](Database* last) {
        delete last;
        const std::scoped_lock closing(files.mutex);
        files.by_path.erase(name);
        files.closed.notify_all();
      });
  files.by_path[name] = {database, access};
  return database;
}

std::shared_ptr<Database> Database::create(const std::string& path, const Settings& settings) {
  // A path need not be UTF-8, but a statement must be.
  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(path)) return open(path, Access::write, settings);
  SpareInstance::Coming spare = SpareInstance::exchange();
  std::shared_ptr<Database> database = spare.valid() ? spare.get() : SpareInstance::make();
  Connection setup(database);
  std::string statements = message("SET temp_directory = {};", quote_text(path + ".tmp"));
  for (const auto& [name, value] : settings) {
    statements += message("SET GLOBAL {} = {};", name, quote_text(value));
  }
  setup.run(message("{} ATTACH {} AS attached", statements, quote_text(path)));
  database->is_attached_ = true;
  return database;
}

HeadStart::HeadStart() {
  SpareInstance::exchange(std::async(std::launch::async, SpareInstance::make));
}

HeadStart::~HeadStart() { SpareInstance::exchange(); }

Connection::Connection(std::shared_ptr<Database> database) : database_(std::move(database)) {
  duckdb_connection connection = nullptr;
  if (duckdb_connect(database_->handle(), &connection) == DuckDBError) {
    throw Error("cannot connect to DuckDB");
  }
  connection_.reset(connection);
  if (database_->is_attached_) run("USE attached");
}

Result Connection::run(const std::string& statements) {
  duckdb_result result{};
  duckdb_query(handle(), statements.c_str(), &result);
  return Result(result);
}

Result Connection::run(const std::string& statement, const std::vector<std::string>& parameters) {
  return prepare(statement).run(parameters);
}

Statement Connection::prepare(const std::string& statement) {
  duckdb_prepared_statement prepared = nullptr;
  const duckdb_state state = duckdb_prepare(handle(), statement.c_str(), &prepared);
  Statement owned(prepared);
  if (state == DuckDBError) {
    const char* error = duckdb_prepare_error(prepared);
    throw Error(error == nullptr ? "DuckDB cannot prepare the statement" : error);
  }
  return owned;
}

}  // namespace millrace::sql
