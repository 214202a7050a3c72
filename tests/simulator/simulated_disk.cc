#include "tests/simulator/simulated_disk.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "millrace/errors.h"

namespace millrace::simulator {

class SimulatedDisk::Writer final : public arrow::io::OutputStream {
 public:
  Writer(SimulatedDisk& disk, std::shared_ptr<File> file) : disk_(disk), file_(std::move(file)) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    const bool fits = disk_.may_change();
    file_->bytes.append(static_cast<const char*>(data), fits ? size : size / 2);
    return fits ? arrow::Status::OK() : arrow::Status::IOError("the disk is full");
  }
  arrow::Result<std::int64_t> Tell() const override { return std::ssize(file_->bytes); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  SimulatedDisk& disk_;
  std::shared_ptr<File> file_;
};

void SimulatedDisk::lose_power() {
  Names all = names_;
  all.insert(durable_names_.begin(), durable_names_.end());
  Names surviving;
  for (const auto& [path, ignored] : all) {
    const Names& version = dice_.one_in(2) ? names_ : durable_names_;
    const bool has_folder = !path.contains('/') || surviving.contains(folder_of(path));
    if (version.contains(path) && has_folder) surviving[path] = version.at(path);
  }
  for (const auto& [path, file] : surviving) {
    if (!file) continue;
    file->synced = dice_.between(static_cast<std::int64_t>(file->synced), std::ssize(file->bytes));
    file->bytes.resize(file->synced);
  }
  names_ = durable_names_ = surviving;
}

void SimulatedDisk::change(const std::string& path) {
  if (!may_change()) throw JobError("cannot change " + path + ": the disk is full");
}

const std::shared_ptr<SimulatedDisk::File>& SimulatedDisk::find(const std::string& path) const {
  if (!names_.contains(path)) throw JobError(path + " does not exist");
  return names_.at(path);
}

std::shared_ptr<arrow::io::OutputStream> SimulatedDisk::create(const std::string& path) {
  change(path);
  find(folder_of(path));
  return std::make_shared<Writer>(*this, names_[path] = std::make_shared<File>());
}

std::shared_ptr<arrow::io::OutputStream> SimulatedDisk::append(const std::string& path) {
  return exists(path) ? std::make_shared<Writer>(*this, find(path)) : create(path);
}

std::shared_ptr<arrow::io::RandomAccessFile> SimulatedDisk::open(const std::string& path) {
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(find(path)->bytes));
}

void SimulatedDisk::sync(const std::string& path) {
  change(path);
  if (path == never_synced_) return;
  if (const auto& file = find(path)) {
    file->synced = file->bytes.size();
    return;
  }
  const auto is_inside = [&](const auto& name) { return folder_of(name.first) == path; };
  std::erase_if(durable_names_, is_inside);
  for (const auto& name : names_) {
    if (is_inside(name)) durable_names_.insert(name);
  }
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  change(to);
  names_[to] = find(from);
  names_.erase(from);
}

void SimulatedDisk::remove(const std::string& path) {
  change(path);
  std::erase_if(names_, [&](const auto& name) {
    return name.first == path || name.first.starts_with(path + "/");
  });
}

void SimulatedDisk::make_folder(const std::string& path) {
  change(path);
  for (std::string folder = path; folder != "."; folder = folder_of(folder)) {
    names_[folder] = durable_names_[folder] = nullptr;
  }
}

std::vector<std::string> SimulatedDisk::list(const std::string& folder) {
  std::vector<std::string> inside;
  for (const auto& [path, file] : names_) {
    if (folder_of(path) == folder) inside.push_back(path.substr(folder.size() + 1));
  }
  return inside;
}

}  // namespace millrace::simulator
