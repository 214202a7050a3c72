#pragma once

#include "io/files/file_reader.h"

namespace millrace {

/// The file as the rules on rerunning see it. It must not be a pipe. Throws JobError.
Input input_of(const FileStatus& file, FileOpener& opener, bool assume_new);

}  // namespace millrace
