#pragma once

// Average selling price by seller: after each sale, over that seller's last ten.

#include <algorithm>
#include <vector>

#include "winning_bids.h"

namespace nexmark::q6 {

using sales::Offer;
using sales::Sale;

struct MeanOfLastTen {
  using Input = Sale;
  /// In order of time.
  using Accumulator = std::vector<Offer>;

  static void add(Accumulator& last, const Sale& sale) noexcept {
    keep(last, {sale.date_time, sale.price});
  }
  static void merge(Accumulator& last, const Accumulator& other) {
    for (const Offer& offer : other) keep(last, offer);
  }
  static std::int64_t extract(const Accumulator& last) {
    std::int64_t sum = 0;
    for (const Offer& offer : last) sum += offer.price;
    return (sum + std::ssize(last) / 2) / std::ssize(last);
  }

  static void keep(Accumulator& last, const Offer& offer) {
    last.insert(std::ranges::upper_bound(last, offer), offer);
    if (last.size() > 10) last.erase(last.begin());
  }
};

inline PCollection<Row> build(const Pipeline& pipeline, const std::string& input) {
  return sales::winning_bids(pipeline, input) |
         WindowInto{global_window().triggered_by(repeatedly(after_count(1)))} |
         Combine{.group_by = &Sale::seller, .combine = {{"price", agg::custom(MeanOfLastTen{})}}} |
         ExtractWindowingInfo{{{"pane_index", "pane_index"}}};
}

}  // namespace nexmark::q6
