#include "io/files/text_stream.h"

#include <algorithm>

#include "base/units.h"

namespace millrace {

std::size_t TextStream::read(std::span<char> out) {
  constexpr std::size_t kBlockBytes = 64 * kKiB;
  std::size_t filled = give_converted(out);
  for (bool more = true; more && filled < out.size();) {
    if (!is_converted()) {
      filled += bytes_->read(out.subspan(filled));
      break;
    }
    // Most files turn out to need no converting.
    const std::size_t wanted = transcoder_.has_begun() ? kBlockBytes : kKiB;
    std::string block(wanted, '\0');
    block.resize(bytes_->read(block));
    more = block.size() == wanted;
    converted_.clear();
    given_ = 0;
    transcoder_.convert(block, bytes_->at_end() && !may_grow_, converted_);
    filled += give_converted(out.subspan(filled));
  }
  at_end_ = filled < out.size() && bytes_->at_end();
  return filled;
}

void TextStream::skip(std::int64_t count) {
  if (is_converted()) return ByteStream::skip(count);
  const auto held = std::min(count, static_cast<std::int64_t>(converted_.size() - given_));
  given_ += held;
  bytes_->skip(count - held);
}

std::size_t TextStream::give_converted(std::span<char> out) {
  const std::size_t count = converted_.copy(out.data(), out.size(), given_);
  given_ += count;
  return count;
}

}  // namespace millrace
