#pragma once

// Average price for a category: every 5 seconds, over the sales of the last 10.

#include "winning_bids.h"

namespace nexmark::q4 {

using sales::Sale;

inline PCollection<Row> build(const Pipeline& pipeline, const std::string& input) {
  return sales::winning_bids(pipeline, input) | WindowInto{sliding_windows(10s, 5s)} |
         Combine{.group_by = &Sale::category, .combine = {{"price", agg::mean(&Sale::price)}}} |
         Sql{"SELECT category, round(price)::BIGINT AS price FROM PCOLLECTION"} |
         ExtractWindowingInfo{{{"window_start", "window_start"}}};
}

}  // namespace nexmark::q4
