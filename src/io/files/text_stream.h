#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/transcoder.h"
#include "io/files/byte_stream.h"

namespace millrace {

/// The text of a file or a pipe as UTF-8, whatever it was saved as. See Transcoder.
class TextStream final : public ByteStream {
 public:
  TextStream(const FileStatus& file, std::string_view encoding)
      : bytes_(open_stream(file)), transcoder_(encoding) {}

  std::size_t read(std::span<char> out) override;
  void skip(std::int64_t count) override;
  bool at_end() const override { return at_end_; }
  std::int64_t stored_offset() const override { return bytes_->stored_offset(); }

  /// While the file may grow, half a character at its end waits for the other half.
  void set_may_grow(bool may_grow) { may_grow_ = may_grow; }
  bool awaits_rest_of_character() const { return transcoder_.holds_bytes(); }
  /// Then a place in the text can be found only by reading up to it.
  bool is_converted() const { return !transcoder_.passes_through(); }

 private:
  std::size_t give_converted(std::span<char> out);

  std::unique_ptr<ByteStream> bytes_;
  Transcoder transcoder_;
  std::string converted_;
  std::size_t given_ = 0;
  bool may_grow_ = false;
  bool at_end_ = false;
};

}  // namespace millrace
