#include "io/duckdb/encoded_rows.h"

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "base/invariant.h"
#include "host/status.h"
#include "io/spool/encoded_bytes.h"
#include "io/spool/frame.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

Batch with_retractions_as_panes(const arrow::RecordBatch& columns) {
  const int last = columns.num_columns() - 1;
  const arrow::BooleanArray retracts(columns.column_data(last));
  std::vector<Pane> panes(columns.num_rows());
  for (RowId row = 0; row < panes.size(); ++row) panes[row].retracts = retracts.Value(row);
  return {.columns = must(columns.RemoveColumn(last)), .panes = share(std::move(panes))};
}

}  // namespace

// The mark is a second column.
Batch marked_for_outbox(const Batch& encoded) { return encoded.project({0, 0}); }
bool is_for_outbox(const Batch& encoded) { return encoded.columns->num_columns() == 2; }

std::vector<Batch> decode_spooled(const Batch& encoded, const SchemaPtr& spooled,
                                  bool has_retractions) {
  std::vector<Batch> batches;
  for (ByteReader in(carried_bytes(*encoded.columns)); !in.done();) {
    const std::string_view frame = in.raw(ByteReader(in).fixed<FrameHead>().size);
    const ColumnsPtr columns = unpack_frame(arrow::Buffer::FromString(std::string(frame)), spooled);
    invariant(columns != nullptr, "a frame is whole until it is stored");
    batches.push_back(has_retractions ? with_retractions_as_panes(*columns)
                                      : Batch{.columns = columns});
  }
  return batches;
}

}  // namespace millrace
