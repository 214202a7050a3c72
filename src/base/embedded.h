#pragma once

#include <span>
#include <string_view>

namespace millrace {

/// A file that is built into the program: see millrace_embed() in cmake/folders.cmake.
struct EmbeddedFile {
  /// Its path within the folder.
  std::string_view name;
  std::string_view text;
};

using EmbeddedFolder = std::span<const EmbeddedFile>;

}  // namespace millrace
