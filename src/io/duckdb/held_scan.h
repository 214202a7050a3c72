#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/tables/outbox.h"
#include "sql/batch_table.h"

namespace millrace {

/// An Outbox's rows that have not been rejected, as a table: the sink's fields, kRetractsColumn and
/// kPlaceColumn.
class HeldScan {
 public:
  HeldScan(const Outbox& outbox, const arrow::Schema& fields, std::span<const Committable> epochs);

  /// What to write after FROM.
  std::string sql() const { return table_.sql(); }
  /// Of the row that has this in kPlaceColumn.
  RowPlace place_of(std::int64_t number) const;

 private:
  Batch read(std::size_t part) const;

  const Outbox* outbox_;
  SchemaPtr schema_;
  std::vector<Outbox::Part> parts_;
  /// The number of each part's first row.
  std::vector<std::int64_t> starts_;
  sql::BatchTable table_;
};

}  // namespace millrace
