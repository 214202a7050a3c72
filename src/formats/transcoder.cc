#include "formats/transcoder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include <iconv.h>

#include "base/lanes.h"
#include "base/text.h"
#include "formats/scanner.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

using namespace std::string_view_literals;
using Synonyms = std::pair<std::string_view, std::string_view>;

/// A longer mark comes before one that it begins with.
constexpr auto kByteOrderMarks = std::to_array<Synonyms>({{kByteOrderMark, "utf-8"},
                                                          {"\xFF\xFE\0\0"sv, "utf-32le"},
                                                          {"\0\0\xFE\xFF"sv, "utf-32be"},
                                                          {"\xFF\xFE", "utf-16le"},
                                                          {"\xFE\xFF", "utf-16be"}});

/// Names that iconv lacks, or by which Python (and so Beam) and Windows mean something else.
constexpr auto kEncodingNames = std::to_array<Synonyms>({{"", "utf-8"},
                                                         {"utf8", "utf-8"},
                                                         {"utf-8-sig", "utf-8"},
                                                         {"utf-16", "utf-16le"},
                                                         {"utf-16-le", "utf-16le"},
                                                         {"utf-16-be", "utf-16be"},
                                                         {"utf-32", "utf-32le"},
                                                         {"ucs-2", "utf-16le"},
                                                         {"shift-jis", "cp932"},
                                                         {"sjis", "cp932"},
                                                         {"latin-1", "latin1"},
                                                         {"mac-roman", "macroman"}});

std::string iconv_name(std::string_view declared) {
  std::string name = to_lower(declared);
  std::ranges::replace(name, '_', '-');
  const auto* const known = std::ranges::find(kEncodingNames, name, &Synonyms::first);
  return known == kEncodingNames.end() ? name : std::string(known->second);
}

void append_as_undecodable(std::string_view bytes, std::string& out) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  for (const unsigned char byte : bytes) {
    out += {'\xFF', kHexDigits[byte >> 4], kHexDigits[byte & 15]};
  }
}

/// Most of a file that Windows saves is such, and iconv takes a call for each character.
void take_ascii_of_utf16le(char*& next, std::size_t& left, std::string& out) {
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + left / 2, [&](char* text, std::size_t) {
    std::size_t taken = 0;
    for (; taken + kLanes <= left; taken += kLanes) {
      Lanes units = load_lanes(next + taken);
      if ((units & 0xFF80FF80FF80FF80) != 0) break;
      units = (units | units >> 8) & 0x0000FFFF0000FFFF;
      units |= units >> 16;
      std::memcpy(text + start + taken / 2, &units, kLanes / 2);
    }
    next += taken;
    left -= taken;
    return start + taken / 2;
  });
}

}  // namespace

void Transcoder::Closer::operator()(void* converter) const { iconv_close(converter); }

Transcoder::Transcoder(std::string_view declared) { choose(declared); }

void Transcoder::choose(std::string_view encoding) {
  const std::string name = iconv_name(encoding);
  converter_.reset();
  is_utf16le_ = name == "utf-16le";
  if (name == "utf-8") return;
  // What follows a slash would have iconv drop what it cannot read.
  iconv_t opened = iconv_open("UTF-8", name.substr(0, name.find('/')).c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw PipelineError(message("there is no encoding `{}`. Name one like windows-1252, latin-1, "
                                "shift_jis or utf-16le.",
                                encoding),
                        std::string(encoding));
  }
  converter_.reset(opened);
  unit_ = name.starts_with("utf-32") ? 4 : name.starts_with("utf-16") ? 2 : 1;
}

bool Transcoder::begin(bool last) {
  for (const auto& [mark, encoding] : kByteOrderMarks) {
    if (held_.starts_with(mark)) {
      choose(encoding);
      break;
    }
    if (mark.starts_with(held_) && (held_.empty() || !last)) return false;
  }
  return has_begun_ = true;
}

void Transcoder::convert(std::string_view bytes, bool last, std::string& out) {
  held_ += bytes;
  if (!has_begun_ && !begin(last)) return;
  if (converter_) {
    convert_held(last, out);
  } else {
    out += std::exchange(held_, {});
  }
}

void Transcoder::convert_held(bool last, std::string& out) {
  char* next = held_.data();
  std::size_t left = held_.size();
  // Returns why it stopped, or 0. With no `input` it gives up a letter that awaited an accent.
  const auto pump = [&](char** input) {
    std::array<char, 4096> block;
    char* end = block.data();
    // Soon there may be ASCII again.
    std::size_t room = is_utf16le_ ? 64 : block.size();
    const int error = iconv(converter_.get(), input, &left, &end, &room) == SIZE_MAX ? errno : 0;
    out.append(block.data(), end);
    return error;
  };
  while (left > 0) {
    if (is_utf16le_) take_ascii_of_utf16le(next, left, out);
    const int error = pump(&next);
    if (error == EINVAL && !last) break;
    if (error == 0 || error == E2BIG) continue;
    const std::size_t size = std::min(unit_, left);
    append_as_undecodable({next, size}, out);
    next += size;
    left -= size;
  }
  if (last) pump(nullptr);
  held_.erase(0, held_.size() - left);
}

std::string to_utf8(std::string_view bytes) {
  std::string text;
  Transcoder().convert(bytes, /*last=*/true, text);
  return std::string(without_bom(text));
}

}  // namespace millrace
