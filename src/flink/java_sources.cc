#include "flink/java_sources.h"

#include <array>

namespace millrace::flink {

std::span<const JavaSource> java_sources() {
  static constexpr auto kSources = std::to_array<JavaSource>({
#include "java_sources.inc"
  });
  return kSources;
}

}  // namespace millrace::flink
