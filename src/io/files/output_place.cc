#include "io/files/output_place.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "base/units.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/files/bucket.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// Shows a file by renaming it.
class DiskPlace final : public OutputPlace {
 public:
  explicit DiskPlace(Disk& disk) : disk_(disk) {}

  std::vector<std::string> list(const std::string& folder) override { return disk_.list(folder); }
  std::optional<std::string> read(const std::string& path) override {
    return disk_.exists(path) ? std::optional(disk_.read(path)) : std::nullopt;
  }
  void replace(const std::string& path, const std::string& bytes) override {
    disk_.replace(path, bytes);
  }
  void remove(const std::string& path) override { disk_.remove(path); }
  void make_folder(const std::string& folder) override { disk_.make_folder(folder); }
  void sync(const std::string& folder) override { disk_.sync(folder); }

  bool bring_over(const OutputRoute& file) override {
    if (!disk_.exists(file.waiting)) return disk_.exists(file.staged);
    try {
      disk_.rename(file.waiting, file.staged);
    } catch (const JobError&) {
      // They are on different file systems. Any other cause stops the copy too, which names it.
      copy(file.waiting, file.staged);
    }
    return true;
  }

  void show(const OutputRoute& file) override {
    if (disk_.exists(file.staged)) disk_.rename(file.staged, file.visible);
  }

 private:
  void copy(const std::string& from, const std::string& to) {
    const auto in = disk_.open(from);
    const auto out = disk_.create(to);
    while (true) {
      const auto piece = must(in->Read(kMiB), "cannot read " + from);
      if (piece->size() == 0) break;
      must(out->Write(piece));
    }
    must(out->Close());
    disk_.sync(to);
  }

  Disk& disk_;
};

/// Shows a file by uploading it from the state folder. An upload appears whole or not at all, and
/// repeating one puts the same bytes under the same name.
class BucketPlace final : public OutputPlace {
 public:
  BucketPlace(Bucket& bucket, Disk& state) : bucket_(bucket), state_(state) {}

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    for (const FileStatus& object : bucket_.list(folder, /*deep=*/false)) {
      names.push_back(object.path.substr(folder.size() + 1));
    }
    return names;
  }

  std::optional<std::string> read(const std::string& path) override {
    const std::optional<FileStatus> object = bucket_.status_of(path);
    if (!object) return std::nullopt;
    const auto bytes = bucket_.open(path)->ReadAt(0, object->size);
    must(bucket_.explained(bytes.status()), "cannot read " + path);
    return (*bytes)->ToString();
  }

  void replace(const std::string& path, const std::string& bytes) override {
    bucket_.put(path, arrow::Buffer::FromString(bytes));
  }
  void remove(const std::string& path) override { bucket_.remove(path); }

  bool bring_over(const OutputRoute& file) override { return state_.exists(file.waiting); }

  void show(const OutputRoute& file) override {
    if (!state_.exists(file.waiting)) return;
    // Mapped, because a read that failed halfway could not take back an upload to Cloud Storage.
    const std::string doing = "cannot read " + file.waiting;
    const auto mapped =
        must(arrow::io::MemoryMappedFile::Open(file.waiting, arrow::io::FileMode::READ), doing);
    bucket_.put(file.visible, must(mapped->Read(must(mapped->GetSize())), doing));
  }

 private:
  Bucket& bucket_;
  Disk& state_;
};

}  // namespace

std::unique_ptr<OutputPlace> output_place(const std::string& folder, Disk& disk) {
  if (is_object_path(folder)) return std::make_unique<BucketPlace>(Bucket::of(folder), disk);
  return std::make_unique<DiskPlace>(disk);
}

}  // namespace millrace
