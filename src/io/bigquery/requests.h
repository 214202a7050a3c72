#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "io/bigquery/write_api.h"
#include "io/tables/outbox.h"

namespace millrace::bigquery {

/// How a sink's rows become messages.
struct RowFormat {
  /// One for each field.
  Columns columns;
  /// Each row also says whether it is an upsert or a deletion, and how it ranks within its key.
  bool has_key = false;
  /// The index of the field that ranks it first.
  std::optional<int> order_by;
  /// Ranks this run's rows above those of earlier runs.
  std::int64_t run_rank = 0;
  /// A dead letter has nowhere else to go, so its values are cut to fit.
  bool cuts_values = false;

  /// The columns, and after them the two that a row with a key has.
  Columns message_fields() const;
};

struct Request {
  Append append;
  /// One for each row.
  std::vector<RowPlace> places;
};

/// Cuts an epoch into requests, and passes each on without its offset. Rows that BigQuery is sure
/// to refuse go to `refused` instead.
///
/// After a crash, "that offset exists" must mean that the whole request has landed. So the cuts
/// fall in the same places every time, however many rows have been rejected since. Changing how
/// they are chosen needs a new version of the Cursor.
void make_requests(const Outbox& outbox, const Committable& epoch, const RowFormat& format,
                   std::vector<RefusedRow>& refused, const std::function<void(Request)>& pass_on);

}  // namespace millrace::bigquery
