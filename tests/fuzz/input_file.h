#pragma once

#include <string>
#include <string_view>

#include <sys/mman.h>
#include <unistd.h>

#include "base/invariant.h"
#include "base/text.h"

namespace millrace {

/// The path of a file in memory, which holds `bytes` until the next call.
inline std::string file_holding(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  invariant(ftruncate(file, 0) == 0, "the last input can be removed");
  invariant(pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes), "this one is stored");
  return message("/proc/self/fd/{}", file);
}

}  // namespace millrace
