#include "operators/rows/stateless.h"

#include <algorithm>
#include <ranges>

namespace millrace {

Batch set_aside(const Batch& batch, std::vector<Rejection> rejections, Output& out) {
  if (rejections.empty()) return batch;
  Rows kept;
  kept.reserve(batch.size());
  std::ranges::set_difference(batch.rows(), rejections | std::views::transform(&Rejection::row),
                              std::back_inserter(kept));
  out.reject(batch, std::move(rejections));
  return batch.select(std::move(kept));
}

void pass_on(Batch batch, Output& out, int port) {
  out.verdicts().accepted += batch.size();
  if (!batch.empty()) out.emit(std::move(batch), port);
}

}  // namespace millrace
