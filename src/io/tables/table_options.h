#pragma once

#include <string>
#include <vector>

#include "data/types.h"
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

  bool has_key() const { return !key.empty(); }
  bool truncates() const { return write_disposition == WriteDisposition::truncate; }
};

/// Throws PipelineError if the options do not fit the rows, or `system` could not name a field.
void check_table_options(const TableOptions& options, const arrow::Schema& schema,
                         std::string_view system);

/// For Sink::describe(). `place` says where the table is.
std::string describe_table(const TableOptions& options, const arrow::Schema& schema,
                           std::string_view place);

}  // namespace millrace
