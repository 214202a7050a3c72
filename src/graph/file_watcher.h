#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

/// What a Source also is if it follows files, which are then the only archive of its records.
class FileWatcher {
 public:
  virtual ~FileWatcher() = default;

  /// A file that it had read from by `snapshot`, and that a new run would not find. It may have
  /// forgotten some. Comes before open().
  virtual std::optional<std::string> file_gone_since(std::string_view snapshot) = 0;
};

}  // namespace millrace
