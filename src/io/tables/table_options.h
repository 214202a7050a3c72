#pragma once

#include <string>
#include <vector>

#include "data/types.h"
#include "graph/rewritable.h"
#include "io/reruns/write_disposition.h"

namespace millrace {

/// What every sink that writes a table is told.
struct TableOptions {
  /// As its system spells it.
  std::string name;
  WriteDisposition write_disposition = WriteDisposition::append;
  /// If false, a missing table is refused.
  bool create_if_needed = true;
  /// A row replaces any other with the same values in these fields.
  std::vector<std::string> key;
  /// With a key: the row with the greater value here wins, rather than the later one.
  std::string order_by;
  /// In a replay of a range: the condition on the rows that its first commit removes.
  std::string rewritten_rows;

  bool has_key() const { return !key.empty(); }
  Sink::Upsert upsert() const { return {key, !order_by.empty()}; }
  bool rewrites() const { return write_disposition == WriteDisposition::rewrite; }
  bool truncates() const {
    return write_disposition == WriteDisposition::truncate ||
           (rewrites() && rewritten_rows.empty());
  }
  /// For RewritableSink::rewrite().
  void rewrite(const Rewrite& rewrite);
};

/// Throws PipelineError if the options do not fit the rows, or `system` could not name a field.
void check_table_options(const TableOptions& options, const arrow::Schema& schema,
                         std::string_view system);

/// For Sink::describe(). `place` says where the table is.
std::string describe_table(const TableOptions& options, const arrow::Schema& schema,
                           std::string_view place);

}  // namespace millrace
