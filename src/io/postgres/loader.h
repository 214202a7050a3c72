#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/postgres/types.h"
#include "io/tables/merge.h"
#include "io/tables/outbox.h"
#include "io/tables/table_options.h"

namespace millrace::postgres {

/// Takes rows from an outbox to a table, within the caller's transaction.
class Loader {
 public:
  /// `columns` has the table's column for each field of `schema`.
  Loader(Connection& connection, std::string table, const std::vector<Column>& columns,
         const arrow::Schema& schema, const TableOptions& options);

  /// Applies the parts' rows in order, except those that the table refuses, which are added to
  /// `refused`. Returns how many rows, old or new, were replaced or deleted.
  std::int64_t load(const Outbox& outbox, std::span<const Outbox::Part> parts,
                    std::vector<RefusedRow>& refused);

  /// Goes through the motions with no rows. Throws StatementError if even that is refused.
  void rehearse();

 private:
  using Send = std::function<void(const HeldRows&, std::span<const RowId>)>;
  using Feed = std::function<void(const Send&)>;

  /// Applies whatever `feed` sends, or else nothing, and then returns the server's error.
  std::optional<StatementError> attempt(const Feed& feed);
  /// A COPY fails whole, so the rows at fault are found by halving.
  void sift(const HeldRows& held, std::span<const RowId> rows);
  std::int64_t merge_staged();
  std::int64_t merge(const std::string& condition, const std::string& same_key);

  Connection* connection_;
  std::string table_;
  Merge merge_;
  std::vector<WireType> types_;
  /// Rows that need a cast or have a key go by way of a temporary table. These are its columns,
  /// each cast for the real one. Empty if there is none.
  std::string staged_columns_;

  std::int64_t replaced_ = 0;
  std::vector<RefusedRow> refused_;
};

}  // namespace millrace::postgres
