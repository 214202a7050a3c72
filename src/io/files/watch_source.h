#pragma once

#include <memory>
#include <string>

#include "io/files/file_reader.h"

namespace millrace {

/// Follows the files at `path` for ever, as they appear, grow and are rotated.
std::unique_ptr<Source> make_watch_source(std::string path, FileOpener opener, bool assume_new);

}  // namespace millrace
