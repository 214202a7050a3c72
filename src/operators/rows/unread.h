#pragma once

#include "graph/transform.h"

namespace millrace {

/// Takes an output that nothing reads, so that the ledger shows its rows as filtered.
inline Transform plan_unread() {
  class Unread final : public Operator {
   public:
    void process(int /*input*/, Batch batch, Output& out) override {
      out.verdicts().filtered += batch.size();
    }
  };
  return {.parallel = [] { return std::make_unique<Unread>(); }};
}

}  // namespace millrace
