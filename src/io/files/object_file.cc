#include "io/files/object_file.h"

#include <algorithm>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/units.h"
#include "host/status.h"
#include "io/files/bucket.h"

namespace millrace {
namespace {

constexpr std::int64_t kReadAhead = 4 * kMiB;
/// A reader looks this far back, to see that the file is still the one that it was reading.
constexpr std::int64_t kReadBehind = kKiB;

class ObjectFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ObjectFile(const std::string& path)
      : bucket_(Bucket::of(path)), object_(bucket_.open(path)), size_(must(object_->GetSize())) {}

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(std::int64_t offset,
                                                       std::int64_t count) override {
    count = std::min(count, size_ - offset);
    if (count <= 0) return arrow::Buffer::FromString("");
    const std::scoped_lock lock(mutex_);
    if (offset < start_ || offset + count > end_) ARROW_RETURN_NOT_OK(fetch(offset, count));
    return arrow::SliceBuffer(fetched_, offset - start_, count);
  }

  arrow::Result<std::int64_t> ReadAt(std::int64_t offset, std::int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, ReadAt(offset, count));
    std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(out));
    return bytes->size();
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(auto bytes, ReadAt(position_, count));
    position_ += bytes->size();
    return bytes;
  }

  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(count, ReadAt(position_, count, out));
    position_ += count;
    return count;
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return object_->Close(); }
  bool closed() const override { return object_->closed(); }

 private:
  arrow::Status fetch(std::int64_t offset, std::int64_t count) {
    const bool is_in_order = start_ <= offset && offset <= end_;
    const std::int64_t start = std::max<std::int64_t>(offset - kReadBehind, 0);
    const std::int64_t end = std::min(offset + count + (is_in_order ? kReadAhead : 0), size_);
    auto bytes = object_->ReadAt(start, end - start);
    ARROW_RETURN_NOT_OK(bucket_.explained(bytes.status()));
    if ((*bytes)->size() != end - start) {
      return arrow::Status::IOError("it has become shorter since it was opened");
    }
    fetched_ = *std::move(bytes);
    start_ = start;
    end_ = end;
    return arrow::Status::OK();
  }

  Bucket& bucket_;
  std::shared_ptr<arrow::io::RandomAccessFile> object_;
  std::int64_t size_;
  std::int64_t position_ = 0;

  /// Arrow may call ReadAt() on several threads.
  std::mutex mutex_;
  std::shared_ptr<arrow::Buffer> fetched_;
  std::int64_t start_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> open_object(const std::string& path) {
  return std::make_shared<ObjectFile>(path);
}

}  // namespace millrace
