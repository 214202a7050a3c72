#include "base/hash.h"

#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace millrace {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string to_hex(std::uint64_t value) {
  std::string digits(16, '0');
  for (int place = 15; place >= 0; --place, value >>= 4) {
    digits[place] = "0123456789abcdef"[value & 15];
  }
  return digits;
}

std::string random_id() {
  std::random_device entropy;
  return to_hex(std::uniform_int_distribution<std::uint64_t>{}(entropy));
}

}  // namespace millrace
