#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include "io/files/listing.h"

namespace millrace {

/// Whether it begins with gs:// or s3://.
bool is_object_path(std::string_view path);

/// Throws PipelineError if the path is a URL of anything but a bucket or its objects.
void check_url(const std::string& path);

/// A bucket of Google Cloud Storage or S3. Paths are whole URLs. Safe on any thread. Passing faults
/// throw Unavailable, and lasting ones JobError.
class Bucket {
 public:
  /// The bucket that an object path lies in. Its client is made on first use, and kept.
  static Bucket& of(const std::string& path);

  Bucket(std::string url, std::shared_ptr<arrow::fs::FileSystem> files);

  std::optional<FileStatus> status_of(const std::string& path);
  /// The objects in a folder, in order of name. If `deep`, also those in the folders below.
  std::vector<FileStatus> list(const std::string& folder, bool deep);

  /// Each read is a request. Pass its failures through explained().
  std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path);
  /// Readers see the old object or the whole of the new one.
  void put(const std::string& path, const std::shared_ptr<arrow::Buffer>& bytes);
  void remove(const std::string& path);

  /// Marks a passing fault, so that must() throws Unavailable.
  arrow::Status explained(const arrow::Status& status);

 private:
  template <class T>
  T answer(arrow::Result<T> result, std::string_view verb, const std::string& path);
  FileStatus status_from(const arrow::fs::FileInfo& object) const;

  std::string url_;
  std::shared_ptr<arrow::fs::FileSystem> files_;
  std::atomic<bool> has_answered_ = false;
};

}  // namespace millrace
