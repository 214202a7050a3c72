#pragma once

#include "formats/decoder.h"
#include "io/postgres/scan.h"

namespace millrace::postgres {

/// A row with a value that its field cannot hold is a failure, which keeps the row's bytes.
Decoded decode_copy_rows(CopiedRows copied, const Decoding& decoding);

}  // namespace millrace::postgres
