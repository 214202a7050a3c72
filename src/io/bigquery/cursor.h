#pragma once

#include <cstdint>
#include <string>

#include "graph/sink.h"
#include "io/bigquery/service.h"

namespace millrace::bigquery {

/// How far a sink has written. BigQuery has no transaction to keep this in, so it is a file in the
/// sink's staging folder. It is saved before a stream is first used, and after rows have landed.
struct Cursor {
  /// When the run first committed, in microseconds. Zero until the table is ready for its rows.
  std::int64_t begun_at = 0;
  /// The last epoch that has wholly landed.
  Epoch epoch = 0;
  /// Empty until one is needed.
  std::string stream;
  /// Where in it the next epoch begins.
  std::int64_t offset = 0;

  /// One that another run left, or that is for another table, counts as none.
  static Cursor load(const SinkContext& run, const TableId& table);
  void save(const SinkContext& run, const TableId& table) const;
};

}  // namespace millrace::bigquery
