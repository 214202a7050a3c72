#pragma once

#include <string>

#include "letters/digest.h"
#include "letters/retry_letters.h"

namespace millrace {

/// The largest groups, each with its samples.
std::string digest_text(const Digest& digest);

std::string retry_text(const RetryOutcome& outcome);

}  // namespace millrace
