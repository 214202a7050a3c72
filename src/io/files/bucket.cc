#include "io/files/bucket.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include <arrow/filesystem/gcsfs.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/util/io_util.h>
#include <arrow/util/key_value_metadata.h>

#include "base/hash.h"
#include "base/text.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

using FileSystem = std::shared_ptr<arrow::fs::FileSystem>;

constexpr std::size_t kSchemeSize = std::string_view("gs://").size();

// Arrow keeps a service's error code only as text.
constexpr auto kOutages = std::to_array<std::string_view>(
    {"(UNAVAILABLE", "(DEADLINE_EXCEEDED", "(RESOURCE_EXHAUSTED", "(INTERNAL",
     "Error NETWORK_CONNECTION", "Error SERVICE_UNAVAILABLE", "Error INTERNAL_FAILURE",
     "Error SLOW_DOWN", "Error THROTTLING", "Error REQUEST_TIMEOUT", "Error InternalError",
     "HTTP status 5", "HTTP status 429"});
constexpr auto kLapsedCredentials =
    std::to_array<std::string_view>({"(UNAUTHENTICATED", "access token", "ExpiredToken"});

std::string bucket_url_of(const std::string& path) {
  return path.substr(0, path.find('/', kSchemeSize));
}

/// Arrow's name for it: bucket/key.
std::string key_of(const std::string& path) { return path.substr(kSchemeSize); }

/// Marks a passing fault, so that must() throws Unavailable. Credentials that have never worked are
/// wrong, while those that have may soon be renewed.
arrow::Status marked(const arrow::Status& status, bool has_worked) {
  const auto says = [&](std::string_view code) { return status.message().contains(code); };
  const bool passes = std::ranges::any_of(kLapsedCredentials, says)
                          ? has_worked
                          : std::ranges::any_of(kOutages, says);
  return passes ? status.WithDetail(arrow::internal::StatusDetailFromErrno(EAGAIN)) : status;
}

/// Cloud Storage unpacks such an object as it serves it, but gives its size as stored, so it would
/// seem to end early.
bool is_transcoded(const arrow::KeyValueMetadata& headers) {
  return headers.Get("Content-Encoding").ValueOr("") == "gzip" &&
         !headers.Get("Cache-Control").ValueOr("").contains("no-transform");
}

// Both clients give up soon, since the job does the waiting and says why.

FileSystem connect_to_gcs() {
  const auto emulator = arrow::internal::GetEnvVar("STORAGE_EMULATOR_HOST").ValueOr("");
  auto options =
      emulator.empty() ? arrow::fs::GcsOptions::Defaults() : arrow::fs::GcsOptions::Anonymous();
  if (!emulator.empty()) {
    const std::size_t mark = emulator.find("://");
    options.scheme = mark == std::string::npos ? "http" : emulator.substr(0, mark);
    options.endpoint_override = mark == std::string::npos ? emulator : emulator.substr(mark + 3);
  }
  options.retry_limit_seconds = 1;
  return must(arrow::fs::GcsFileSystem::Make(options), "cannot use Cloud Storage");
}

FileSystem connect_to_s3(const std::string& url) {
  const std::string doing = message("cannot use {}", url);
  must(arrow::fs::EnsureS3Initialized(), doing);
  // Unless there is another endpoint, this asks Amazon for the bucket's region.
  auto found = arrow::fs::S3Options::FromUri(url);
  must(marked(found.status(), /*has_worked=*/false), doing);
  arrow::fs::S3Options options = *std::move(found);
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(3);
  options.connect_timeout = 5;
  options.request_timeout = 30;
  options.background_writes = false;
  options.allow_delayed_open = true;
  FileSystem files = must(arrow::fs::S3FileSystem::Make(options), doing);

  // The AWS library must be shut down before its statics are destroyed. Making a client adds to
  // those, so this has to come after it.
  static const std::shared_ptr<void> kShutdown(
      nullptr, [](void*) { std::ignore = arrow::fs::EnsureS3Finalized(); });
  return files;
}

}  // namespace

bool is_object_path(std::string_view path) {
  return path.starts_with("gs://") || path.starts_with("s3://");
}

void check_url(const std::string& path) {
  if (!path.contains("://")) return;
  if (!is_object_path(path)) {
    throw PipelineError("a `path` is local, or begins with gs:// or s3://.", path);
  }
  const std::string name = key_of(bucket_url_of(path));
  if (name.empty() || to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") !=
                          std::string::npos) {
    throw PipelineError(
        "a bucket's name has only letters, digits, dots, dashes and underscores, as in "
        "gs://my-bucket/rows. Credentials come from the environment.",
        path);
  }
  if (key_of(path).contains("//")) {
    throw PipelineError(message("`{}` has two slashes in a row. Leave one out.", path), path);
  }
}

Bucket& Bucket::of(const std::string& path) {
  static std::mutex mutex;
  // Never destroyed, since by then the clients' libraries have been shut down.
  static auto& buckets = *new std::map<std::string, Bucket>;
  const std::string url = bucket_url_of(path);
  const std::scoped_lock lock(mutex);
  if (const auto known = buckets.find(url); known != buckets.end()) return known->second;
  FileSystem files = url.starts_with("gs") ? connect_to_gcs() : connect_to_s3(url);
  return buckets.try_emplace(url, url, std::move(files)).first->second;
}

Bucket::Bucket(std::string url, FileSystem files)
    : url_(std::move(url)), files_(std::move(files)) {}

arrow::Status Bucket::explained(const arrow::Status& status) {
  if (status.ok()) has_answered_ = true;
  return marked(status, has_answered_);
}

template <class T>
T Bucket::answer(arrow::Result<T> result, std::string_view verb, const std::string& path) {
  must(explained(result.status()), message("cannot {} {}", verb, path));
  return std::move(result).ValueUnsafe();
}

FileStatus Bucket::status_from(const arrow::fs::FileInfo& object) const {
  const std::string path = url_.substr(0, kSchemeSize) + object.path();
  // S3 gives fractions of a second in some answers and not in others.
  return {.path = path,
          .id = {.inode = hash_bytes(path)},
          .size = object.size(),
          .modified = std::chrono::floor<std::chrono::seconds>(object.mtime())};
}

std::optional<FileStatus> Bucket::status_of(const std::string& path) {
  if (path == url_ || path.ends_with('/')) return std::nullopt;
  const arrow::fs::FileInfo object = answer(files_->GetFileInfo(key_of(path)), "look at", path);
  return object.IsFile() ? std::optional(status_from(object)) : std::nullopt;
}

std::vector<FileStatus> Bucket::list(const std::string& folder, bool deep) {
  arrow::fs::FileSelector selector;
  selector.base_dir = key_of(folder);
  selector.recursive = deep;
  selector.allow_not_found = true;
  std::vector<FileStatus> objects;
  for (const auto& object : answer(files_->GetFileInfo(selector), "list", folder)) {
    if (object.IsFile()) objects.push_back(status_from(object));
  }
  if (objects.empty()) {
    // This may fail harmlessly: one can have the right to use a bucket but not to look at it.
    const auto itself = files_->GetFileInfo(key_of(url_));
    if (itself.ok() && itself->type() == arrow::fs::FileType::NotFound) {
      throw JobError(message("there is no bucket {}. Check its name, or create it.", url_));
    }
  }
  std::ranges::sort(objects, {}, &FileStatus::path);
  return objects;
}

std::shared_ptr<arrow::io::RandomAccessFile> Bucket::open(const std::string& path) {
  auto object = answer(files_->OpenInputFile(key_of(path)), "open", path);
  if (url_.starts_with("gs") && is_transcoded(*answer(object->ReadMetadata(), "open", path))) {
    throw JobError(
        message("cannot read {} in pieces, since it has `Content-Encoding: gzip`. Remove that, or "
                "add `Cache-Control: no-transform`, and Millrace will unpack it.",
                path));
  }
  return object;
}

void Bucket::put(const std::string& path, const std::shared_ptr<arrow::Buffer>& bytes) {
  const auto object = answer(files_->OpenOutputStream(key_of(path)), "write", path);
  arrow::Status status = object->Write(bytes);
  if (status.ok()) status = object->Close();
  // Arrow's destructor would complete the upload with the parts that have arrived.
  if (!status.ok()) std::ignore = object->Abort();
  must(explained(status), message("cannot write {}", path));
}

void Bucket::remove(const std::string& path) {
  const arrow::Status status = files_->DeleteFile(key_of(path));
  if (arrow::internal::ErrnoFromStatus(status) == ENOENT) return;
  must(explained(status), message("cannot remove {}", path));
}

}  // namespace millrace
