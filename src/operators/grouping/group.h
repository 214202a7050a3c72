#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "operators/grouping/grouping.h"
#include "state/bag.h"

namespace millrace {

/// The state of one key in one window, or in one slice of sliding windows.
struct Group {
  struct Collection {
    /// The bag's name in the BagStore.
    std::string owner;
    Bag bag;
  };
  /// A pane that may have to be retracted.
  struct Emitted {
    Window window;
    Pane pane;
    std::int64_t count = 0;
    std::string rows;
  };
  struct Extras {
    std::vector<std::unique_ptr<Accumulator>> accumulators;
    std::vector<Collection> collections;
    std::vector<Emitted> emitted;
  };

  Window window;
  /// How many it has emitted.
  std::uint32_t panes = 0;
  /// It has rows that no pane has shown. A slice: all its windows know that they have.
  bool pending = false;
  /// Its trigger has been asked since the watermark reached its end.
  bool past_end = false;
  /// Its last pane has gone.
  bool finished = false;
  /// The trigger's cells, then the flat accumulators.
  boost::container::small_vector<Word, 8> words;
  /// Null where flat accumulators are all there is.
  std::unique_ptr<Extras> extras;
};

/// Stores a group. The plan must outlive it.
struct GroupCodec {
  const GroupingPlan* plan = nullptr;

  void encode(const Group& group, ByteWriter& out) const;
  void decode(ByteReader& in, Group& group) const;
  std::size_t heap_bytes(const Group& group) const;
};

}  // namespace millrace
