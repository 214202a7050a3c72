#pragma once

#include <optional>
#include <string>

#include <arrow/util/io_util.h>

namespace millrace {

/// Held until it is closed or the process ends, however it ends.
using FileLock = arrow::internal::FileDescriptor;

/// Nothing if another process has it.
std::optional<FileLock> try_lock_file(const std::string& path);

/// Makes the state folder, and throws JobError if another job has it.
FileLock lock_folder(const std::string& folder);

}  // namespace millrace
