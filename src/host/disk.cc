#include "host/disk.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "host/status.h"

namespace millrace {

std::string Disk::read(const std::string& path) {
  const auto file = open(path);
  std::string bytes(must(file->GetSize()), '\0');
  bytes.resize(must(file->ReadAt(0, std::ssize(bytes), bytes.data()), "cannot read " + path));
  return bytes;
}

void Disk::replace(const std::string& path, std::string_view bytes) {
  const std::string draft = path + ".draft";
  const auto file = create(draft);
  must(file->Write(bytes));
  must(file->Close());
  sync(draft);
  rename(draft, path);
  sync(folder_of(path));
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return path.substr(0, slash == 0 ? 1 : slash);
}

}  // namespace millrace
