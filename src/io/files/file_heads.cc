#include "io/files/file_heads.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace millrace {
namespace {

/// Reads at least `size` bytes, and on from there until `inference` has been shown a record.
FileHead sample_head(const FileStatus& file, const ReadOptions& options, std::size_t size,
                     Inference& inference) {
  auto stream = std::make_unique<TextStream>(file, options.encoding);
  FileHead head{shown_name(file.path)};
  do {
    const std::size_t had = head.text.size();
    read_on(*stream, had + std::max(had, size), head.text);
    head.is_whole = stream->at_end();
    if (head.text.size() > had || head.is_whole) inference.add_head(head.view());
  } while (!head.is_whole && std::ssize(head.text) <= options.max_record_bytes &&
           !inference.has_values());
  if (file.is_pipe) head.pipe = std::move(stream);
  return head;
}

}  // namespace

std::vector<FileHead> sample_heads(std::span<const FileStatus> files, const ReadOptions& options,
                                   Sampling sampling, Inference& inference) {
  std::vector<FileHead> heads;
  for (std::size_t taken = 0;
       const FileStatus& file : files | std::views::take(kMostFilesSampled)) {
    const std::size_t size =
        std::max<std::size_t>(kMiB, sampling == Sampling::deep ? kSampleBytes - taken : 0);
    taken += heads.emplace_back(sample_head(file, options, size, inference)).text.size();
    if (taken >= kSampleBytes) break;
  }
  return heads;
}

// A block at a time, so that a small file costs little.
void read_on(ByteStream& stream, std::size_t size, std::string& text) {
  for (bool is_full = true; is_full && text.size() < size;) {
    const std::size_t had = text.size();
    const std::size_t block = std::min<std::size_t>(size - had, 64 * kKiB);
    text.resize(had + block);
    text.resize(had + stream.read(std::span(text).subspan(had)));
    is_full = text.size() == had + block;
  }
}

}  // namespace millrace
