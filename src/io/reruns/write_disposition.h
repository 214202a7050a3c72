#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace millrace {

/// What a new run does with the rows of earlier runs.
enum class WriteDisposition : std::uint8_t {
  append,    // keeps them
  truncate,  // removes them in its first commit
  empty,     // refuses to start if there are any
  rewrite,   // a replay's, whatever the pipeline says: removes those that it writes again
};

/// Beam's names for those that a pipeline can ask for, in order.
inline constexpr auto kWriteDispositionNames =
    std::to_array<std::string_view>({"WRITE_APPEND", "WRITE_TRUNCATE", "WRITE_EMPTY"});

constexpr std::string_view name_of(WriteDisposition disposition) {
  if (disposition == WriteDisposition::rewrite) return "replayed";
  return kWriteDispositionNames[std::to_underlying(disposition)];
}

}  // namespace millrace
