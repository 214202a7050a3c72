#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace millrace {

/// Turns a run of bytes into UTF-8. A byte-order mark decides their encoding, or else the one that
/// was declared does. The result does not depend on the pieces in which the bytes come.
///
/// A byte that is no text in its encoding becomes 0xFF and two hex digits. No UTF-8 holds that, so
/// whoever reads the text refuses just the record around it.
class Transcoder {
 public:
  /// An empty name means UTF-8. Throws PipelineError if there is no such encoding.
  explicit Transcoder(std::string_view declared = "");

  /// Appends to `out`. Unless these bytes are the `last`, half a character waits for its rest.
  void convert(std::string_view bytes, bool last, std::string& out);

  /// The bytes have turned out to need no converting, and none is held back.
  bool passes_through() const { return has_begun_ && !converter_; }
  /// It has seen enough to know the encoding.
  bool has_begun() const { return has_begun_; }
  bool holds_bytes() const { return !held_.empty(); }

 private:
  struct Closer {
    void operator()(void* converter) const;
  };

  void choose(std::string_view encoding);
  bool begin(bool last);
  void convert_held(bool last, std::string& out);

  /// Null for UTF-8.
  std::unique_ptr<void, Closer> converter_;
  /// How many bytes the encoding's smallest character has.
  std::size_t unit_ = 1;
  bool is_utf16le_ = false;
  bool has_begun_ = false;
  std::string held_;
};

inline constexpr std::string_view kEncodingAdvice =
    "If the file was saved in another encoding, name it, as in `encoding: windows-1252`";

/// A whole file that declares no encoding, as UTF-8 with no byte-order mark.
std::string to_utf8(std::string_view bytes);

}  // namespace millrace
