#include "engine/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/text.h"
#include "host/disk.h"
#include "millrace/errors.h"

namespace millrace {

std::optional<FileLock> try_lock_file(const std::string& path) {
  FileLock file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.closed() && flock(file.fd(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return std::nullopt;
  throw JobError(message("cannot lock {}: {}.", path, std::generic_category().message(errno)));
}

FileLock lock_folder(const std::string& folder) {
  local_disk().make_folder(folder);
  if (std::optional<FileLock> lock = try_lock_file(folder + "/lock")) return *std::move(lock);
  throw JobError(
      message("another job is running on the state folder {}. Wait for it or stop it, "
              "or give this job a folder of its own with --state.",
              folder));
}

}  // namespace millrace
