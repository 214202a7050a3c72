#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/units.h"
#include "formats/inference.h"
#include "io/files/text_stream.h"

namespace millrace {

/// How much a schema is inferred from.
inline constexpr std::size_t kSampleBytes = 8 * kMiB;
inline constexpr std::size_t kMostFilesSampled = 256;

/// The text that a file begins with.
struct FileHead {
  std::string name;
  std::string text;
  bool is_whole = false;
  /// If it was taken out of a pipe, what gives the rest.
  std::unique_ptr<TextStream> pipe;

  Head view() const { return {name, text, is_whole}; }
};

enum class Sampling : std::uint8_t {
  /// The start of each file, so that as many as possible have their say.
  broad,
  /// All of a file before any of the next, as a job reads them.
  deep,
};

/// Reads a sample of `files` and shows it to `inference`. Throws JobError.
std::vector<FileHead> sample_heads(std::span<const FileStatus> files, const ReadOptions& options,
                                   Sampling sampling, Inference& inference);

/// Adds to `text` until it has `size` bytes, the stream ends, or a pipe pauses.
void read_on(ByteStream& stream, std::size_t size, std::string& text);

}  // namespace millrace
