#pragma once

#include <span>
#include <string_view>

namespace millrace::flink {

struct JavaSource {
  std::string_view name;
  std::string_view text;
};

/// The files of the project's `flink` folder.
std::span<const JavaSource> java_sources();

}  // namespace millrace::flink
