#pragma once

#include "starter/sample.h"

namespace millrace {

/// Where a sample has two readings. The fields in question stay text.
struct Doubts {
  /// 03/04/2026.
  bool dates = false;
  /// 1,234.
  bool numbers = false;
  /// NA, which is a code in one field and may be NULL in another.
  bool nulls = false;
};

/// Reads the sample again with whichever options for dates, numbers and NULLs make more of its
/// fields something other than text.
Doubts settle_spellings(Sample& sample);

}  // namespace millrace
