#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/bigquery/bigquery.h"
#include "io/bigquery/columns.h"
#include "io/bigquery/service.h"

namespace millrace::bigquery {

struct Table {
  Columns columns;
  std::vector<std::string> primary_key;
  std::map<std::string, std::string> labels;
  /// These two are only written.
  std::optional<TimePartitioning> partitioning;
  std::vector<std::string> clustering;
};

/// BigQuery's REST API, for all but the rows. Failures go through throw_fault().
class TableApi {
 public:
  explicit TableApi(const std::optional<Emulator>& emulator);
  ~TableApi();

  bool has_dataset(const TableId& id);
  std::optional<Table> find(const TableId& id);
  /// Does nothing if it exists.
  void create(const TableId& id, const Table& table);
  void add_columns(const TableId& id, const Columns& columns);
  void set_labels(const TableId& id, const std::map<std::string, std::string>& labels);

  /// Waits for the statement to end. NULL comes back as empty text.
  std::vector<std::vector<std::string>> query(const std::string& project, const std::string& sql);

 private:
  struct Client;
  std::unique_ptr<Client> client_;
};

}  // namespace millrace::bigquery
