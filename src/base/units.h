#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/time.h"

namespace millrace {

inline constexpr std::int64_t kKiB = 1024;
inline constexpr std::int64_t kMiB = 1024 * kKiB;
inline constexpr std::int64_t kGiB = 1024 * kMiB;

/// "250ms", "1.5h", or a bare number of seconds; at most 100 years. Throws PipelineError.
Duration parse_duration(std::string_view text);
std::string format_duration(Duration duration);

/// "512MiB", "2GB", or a bare number of bytes. Throws PipelineError.
std::int64_t parse_size(std::string_view text);
std::string format_size(std::int64_t bytes);

/// "1,234,567".
std::string format_count(std::int64_t count);

}  // namespace millrace
