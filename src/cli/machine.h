#pragma once

#include <cstdint>

namespace millrace {

/// What the machine has, or the container if it has less.
std::int64_t usable_cores();
std::int64_t usable_memory();

}  // namespace millrace
