#pragma once

#include <string>

#include "data/batch.h"
#include "flink/channel.h"
#include "millrace/bytes.h"

namespace millrace::flink {

/// Appends the selected rows, with all that rides beside them: times, watermarks, windows, panes,
/// keys, and the source's bytes, so that a row can still become a dead letter where it arrives.
void encode_batch(const Batch& batch, std::string& parcel);

/// `in` reads from `parcel`, into which the batch points.
Batch decode_batch(ByteReader& in, const Bytes& parcel);

}  // namespace millrace::flink
