#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <arrow/io/type_fwd.h>

#include "io/files/listing.h"
#include "millrace/errors.h"

namespace millrace {

/// A file is gone, or no longer holds what was read from it.
class FileChanged : public JobError {
 public:
  explicit FileChanged(const std::string& path);
};

/// The bytes of a file or a pipe in order, unpacked if need be. Failures throw JobError.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Fills less than `out` only at the end, or if a pipe has no more for now.
  virtual std::size_t read(std::span<char> out) = 0;
  /// Passes over `count` bytes, or all that are left. It waits for a pipe.
  virtual void skip(std::int64_t count);
  /// The last read met the end, though a file may grow past it.
  virtual bool at_end() const = 0;
  /// How much of the file, as stored, has been read.
  virtual std::int64_t stored_offset() const = 0;
};

std::unique_ptr<ByteStream> open_stream(const FileStatus& file);
/// The bytes as stored.
std::shared_ptr<arrow::io::RandomAccessFile> open_stored(const std::string& path);

/// A hash of a file's first `size` bytes: all of them up to kHashedWhole, and beyond that a sample,
/// so that no large file is read twice.
std::uint64_t fingerprint_of(const std::string& path, std::int64_t size);
inline constexpr std::int64_t kHashedWhole = std::int64_t{16} << 20;

}  // namespace millrace
