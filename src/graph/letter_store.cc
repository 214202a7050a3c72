#include "graph/letter_store.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "base/hash.h"
#include "data/row_codec.h"
#include "graph/graph.h"

namespace millrace {

std::vector<LetterId> letter_ids(const arrow::RecordBatch& letters) {
  const RowEncoder encoder(letters);
  std::vector<LetterId> ids(letters.num_rows());
  std::string bytes;
  for (RowId row = 0; row < ids.size(); ++row) {
    bytes.clear();
    encoder.encode(row, bytes);
    ids[row] = hash_bytes(bytes);
  }
  return ids;
}

Rows letters_among(const arrow::RecordBatch& letters, std::span<const LetterId> ids) {
  Rows rows;
  for (RowId row = 0; const LetterId id : letter_ids(letters)) {
    if (std::ranges::binary_search(ids, id)) rows.push_back(row);
    ++row;
  }
  return rows;
}

const LetterStore* letter_store_of(const Graph& graph) {
  return dynamic_cast<const LetterStore*>(
      std::get<Step::Write>(graph.steps().back().work).sink.get());
}

}  // namespace millrace
