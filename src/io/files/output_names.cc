#include "io/files/output_names.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "host/disk.h"

namespace millrace {
namespace {

constexpr auto kExtensions = std::to_array<std::string_view>({".json", ".csv", ".txt", ".parquet"});

constexpr std::size_t kRunDigits = 10;
constexpr std::size_t kWriterDigits = 16;
constexpr std::size_t kEpochDigits = 10;

/// Padded, so that a writer's files sort into the order of their rows.
std::string padded(Epoch epoch) {
  const std::string digits = std::to_string(epoch);
  return std::string(kEpochDigits - std::min(digits.size(), kEpochDigits), '0') + digits;
}

}  // namespace

OutputNames::OutputNames(const std::string& path, OutputFormat format)
    : folder_(folder_of(path)),
      prefix_(path.ends_with('/') ? "part" : path.substr(path.rfind('/') + 1)),
      extension_(kExtensions[std::to_underlying(format)]) {}

std::string OutputNames::writer_of(const SinkContext& run) {
  return to_hex(hash_bytes(run.run_id)).substr(0, kRunDigits) +
         to_hex(hash_bytes(run.step)).substr(0, kWriterDigits - kRunDigits);
}

bool OutputNames::same_run(std::string_view one, std::string_view other) {
  return one.substr(0, kRunDigits) == other.substr(0, kRunDigits);
}

std::string OutputNames::hidden_folder() const {
  return message("{}/.{}{}.millrace", folder_, prefix_, extension_);
}

std::string OutputNames::pattern() const {
  return message("{}/{}-*{}", folder_, prefix_, extension_);
}

std::string OutputNames::visible(std::string_view writer, Epoch epoch) const {
  return message("{}/{}-{}-{}{}", folder_, prefix_, writer, padded(epoch), extension_);
}

std::string OutputNames::staged(std::string_view writer, Epoch epoch) const {
  return message("{}/{}-{}.staged", hidden_folder(), writer, padded(epoch));
}

std::string OutputNames::record(std::string_view writer) const {
  return message("{}/{}.record", hidden_folder(), writer);
}

std::optional<std::string> OutputNames::writer_of_visible(std::string_view name) const {
  if (name.size() != prefix_.size() + 1 + kWriterDigits + 1 + kEpochDigits + extension_.size() ||
      !name.starts_with(prefix_ + "-") || !name.ends_with(extension_)) {
    return std::nullopt;
  }
  name.remove_prefix(prefix_.size() + 1);
  const std::string_view writer = name.substr(0, kWriterDigits);
  const std::string_view epoch = name.substr(kWriterDigits + 1, kEpochDigits);
  const bool is_ours = writer.find_first_not_of("0123456789abcdef") == std::string_view::npos &&
                       name[kWriterDigits] == '-' &&
                       epoch.find_first_not_of("0123456789") == std::string_view::npos;
  return is_ours ? std::optional<std::string>(writer) : std::nullopt;
}

}  // namespace millrace
