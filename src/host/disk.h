#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>

namespace millrace {

/// Where a job keeps what must survive a crash. A file's bytes are durable once the file is
/// synced, and its name once its folder is. Safe on any thread. Failures throw JobError, or come
/// back from a stream as a status, and name the path.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Replaces any file of that name. Writes are not buffered.
  virtual std::shared_ptr<arrow::io::OutputStream> create(const std::string& path) = 0;
  /// Creates the file if it is missing.
  virtual std::shared_ptr<arrow::io::OutputStream> append(const std::string& path) = 0;
  virtual std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) = 0;

  /// Takes a file or a folder.
  virtual void sync(const std::string& path) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Takes a file or a whole folder, which may be missing.
  virtual void remove(const std::string& path) = 0;
  /// Makes the folder and its parents, durably.
  virtual void make_folder(const std::string& path) = 0;
  virtual bool exists(const std::string& path) = 0;
  /// The sorted names in a folder; none if it is missing.
  virtual std::vector<std::string> list(const std::string& folder) = 0;

  std::string read(const std::string& path);
  /// Durably replaces a small file. A crash leaves the old bytes or the new.
  void replace(const std::string& path, std::string_view bytes);
};

Disk& local_disk();

/// "." for a bare name.
std::string folder_of(const std::string& path);

}  // namespace millrace
