#pragma once

#include <cstdint>

namespace millrace {

/// What a new run does with the rows of earlier runs. These are Beam's.
enum class WriteDisposition : std::uint8_t {
  append,    // keeps them
  truncate,  // removes them in its first commit
  empty,     // refuses to start if there are any
};

}  // namespace millrace
