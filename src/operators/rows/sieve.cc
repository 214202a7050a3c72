#include "operators/rows/sieve.h"

#include <algorithm>

namespace millrace {
namespace {

Batch with_retractions(Batch batch, const Rows& kept) {
  std::vector<Pane> panes = *batch.panes;
  Rows emitted;
  for (const RowId row : batch.rows()) {
    const bool is_kept = std::ranges::binary_search(kept, row);
    Pane& pane = panes[row];
    if (!is_kept && !pane.retracts && pane.index > 0) {
      pane.retracts = true;
      pane.retraction = Retraction::dropped;
    }
    if (is_kept || pane.retracts) emitted.push_back(row);
  }
  batch.panes = share(std::move(panes));
  return batch.select(std::move(emitted));
}

}  // namespace

Sieve::Sieve(const Shape& input) : retracts_(input.is_revised()) {}

Shape Sieve::output(Shape input) const {
  input.retracts = retracts_;
  input.loses_versions |= !retracts_;
  return input;
}

void Sieve::emit(const Batch& batch, Rows kept, Output& out, int port) const {
  Batch emitted =
      retracts_ && batch.panes ? with_retractions(batch, kept) : batch.select(std::move(kept));
  if (!emitted.empty()) out.emit(std::move(emitted), port);
}

}  // namespace millrace
