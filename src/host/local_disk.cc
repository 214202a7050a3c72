#include <algorithm>
#include <filesystem>
#include <system_error>

#include <arrow/io/file.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "host/disk.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

std::string explain(std::string_view verb, const std::string& path, std::error_code error) {
  const bool full = error == std::errc::no_space_on_device || error.value() == EDQUOT;
  return message("cannot {} {}: {}.{}", verb, path, error.message(),
                 full ? " Free some space, then run the same command to resume." : "");
}

void check(std::string_view verb, const std::string& path, std::error_code error) {
  if (error) throw JobError(explain(verb, path, error));
}

std::error_code cause_of(const arrow::Status& status) {
  const int number = arrow::internal::ErrnoFromStatus(status);
  return {number == 0 && !status.ok() ? EIO : number, std::generic_category()};
}

/// Arrow's own write errors say neither which file nor why.
class NamedStream final : public arrow::io::OutputStream {
 public:
  NamedStream(std::string path, bool append) : path_(std::move(path)) {
    auto file = arrow::io::FileOutputStream::Open(path_, append);
    check("create", path_, cause_of(file.status()));
    file_ = *std::move(file);
  }

  arrow::Status Write(const void* data, std::int64_t size) override {
    return named(file_->Write(data, size));
  }
  arrow::Status Close() override { return named(file_->Close()); }
  arrow::Result<std::int64_t> Tell() const override { return file_->Tell(); }
  bool closed() const override { return file_->closed(); }

 private:
  arrow::Status named(const arrow::Status& status) const {
    return status.ok() ? status : arrow::Status::IOError(explain("write", path_, cause_of(status)));
  }

  std::string path_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
};

class LocalDisk final : public Disk {
 public:
  std::shared_ptr<arrow::io::OutputStream> create(const std::string& path) override {
    return std::make_shared<NamedStream>(path, false);
  }

  std::shared_ptr<arrow::io::OutputStream> append(const std::string& path) override {
    return std::make_shared<NamedStream>(path, true);
  }

  std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) override {
    auto file = arrow::io::ReadableFile::Open(path);
    check("open", path, cause_of(file.status()));
    return *std::move(file);
  }

  void sync(const std::string& path) override {
    const arrow::internal::FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.closed() || fsync(file.fd()) != 0) {
      check("sync", path, {errno, std::generic_category()});
    }
  }

  void rename(const std::string& from, const std::string& to) override {
    std::error_code error;
    fs::rename(from, to, error);
    check("rename", from, error);
  }

  void remove(const std::string& path) override {
    std::error_code error;
    fs::remove_all(path, error);
    check("remove", path, error);
  }

  void make_folder(const std::string& path) override {
    std::error_code error;
    if (fs::is_directory(path, error)) return;
    make_folder(folder_of(path));
    fs::create_directory(path, error);
    check("create the folder", path, error);
    sync(folder_of(path));
  }

  bool exists(const std::string& path) override {
    std::error_code error;
    const bool found = fs::exists(path, error);
    check("look for", path, error);
    return found;
  }

  std::vector<std::string> list(const std::string& folder) override {
    if (!exists(folder)) return {};
    std::error_code error;
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      names.push_back(entry.path().filename());
    }
    check("list", folder, error);
    std::ranges::sort(names);
    return names;
  }
};

}  // namespace

Disk& local_disk() {
  static LocalDisk disk;
  return disk;
}

}  // namespace millrace
