#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

/// XXH3. Key groups and checksums on disk depend on it, so it never changes.
std::uint64_t hash_bytes(std::string_view bytes);

/// Sixteen hexadecimal digits.
std::string to_hex(std::uint64_t value);

/// Sixteen hexadecimal digits that no other run will pick.
std::string random_id();

}  // namespace millrace
