#pragma once

#include <vector>

#include "data/batch.h"

namespace millrace {

/// Sets what Outbox::encode() made apart from what Spool::encode() did.
Batch marked_for_outbox(const Batch& encoded);
bool is_for_outbox(const Batch& encoded);

/// The rows that Spool::encode() was given, without their origins. If `has_retractions`, the last
/// field of `spooled` is kRetractsColumn, and becomes their panes again.
std::vector<Batch> decode_spooled(const Batch& encoded, const SchemaPtr& spooled,
                                  bool has_retractions);

}  // namespace millrace
