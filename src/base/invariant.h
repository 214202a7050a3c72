#pragma once

#include <source_location>

namespace millrace {

[[noreturn]] void invariant_broken(const char* claim, std::source_location where);

/// Throws std::logic_error if Millrace itself is wrong. It stays on in release builds, so check
/// once a batch, not once a row.
inline void invariant(bool holds, const char* claim,
                      std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    invariant_broken(claim, where);
  }
}

}  // namespace millrace
