#include "io/files/file_input.h"

#include "base/hash.h"
#include "base/units.h"

namespace millrace {
namespace {

/// A larger file is taken to hold more than a header.
constexpr std::int64_t kLargestEmptyFile = 16 * kKiB;

bool has_records(const FileStatus& file, FileOpener& opener) try {
  if (file.size > kLargestEmptyFile) return true;
  const std::unique_ptr<FileReader> reader = opener.open(file, {});
  do {
    Chunk chunk = reader->read(/*complete=*/true);
    if (chunk && !chunk().origin.records.empty()) return true;
  } while (!reader->at_end());
  return false;
} catch (const Unavailable&) {
  throw;
} catch (const JobError&) {
  // Reading it will say what is wrong.
  return true;
}

}  // namespace

Input input_of(const FileStatus& file, FileOpener& opener, bool assume_new) {
  Input input{.name = shown_name(file.path),
              // A header alone gives no rows to double.
              .size = has_records(file, opener) ? file.size : 0,
              .fingerprint = to_hex(fingerprint_of(file.path, file.size)),
              // An edit that a sampled fingerprint misses still shows in the file's date.
              .version = file.size > kHashedWhole ? file.modified.time_since_epoch().count() : 0};
  if (assume_new) return input;
  input.extends = [file](std::int64_t size, std::string_view fingerprint) {
    return size <= file.size && to_hex(fingerprint_of(file.path, size)) == fingerprint;
  };
  return input;
}

}  // namespace millrace
