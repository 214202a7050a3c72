#include <algorithm>

#include <arrow/buffer.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/layout.h"
#include "host/status.h"
#include "io/files/file_reader.h"

namespace millrace {
namespace {

/// How much is read to find a file's layout, at first and at most.
constexpr std::size_t kHeadBytes = 64 * kKiB;
constexpr std::size_t kMostHeadBytes = 4 * kMiB;

/// Bytes that have been read and are in no chunk yet.
class Unread {
 public:
  Unread() { replace_with({}); }

  std::string_view view() const { return {buffer_->data_as<char>(), size_}; }

  /// Adds up to `count` bytes.
  void fill(ByteStream& stream, std::size_t count) {
    reserve(size_ + count);
    size_ += stream.read({buffer_->mutable_data_as<char>() + size_, count});
  }

  /// Gives up the buffer, which stays readable for kRecordPadding past what it held.
  std::shared_ptr<arrow::ResizableBuffer> replace_with(std::string_view bytes) {
    auto old = std::exchange(buffer_, must(arrow::AllocateResizableBuffer(0)));
    size_ = bytes.size();
    reserve(size_);
    std::ranges::copy(bytes, buffer_->mutable_data_as<char>());
    return old;
  }

 private:
  void reserve(std::size_t size) {
    must(buffer_->Resize(static_cast<std::int64_t>(size + kRecordPadding), false));
  }

  std::shared_ptr<arrow::ResizableBuffer> buffer_;
  std::size_t size_ = 0;
};

/// The first and the last of the bytes that have been taken, by which a file is known again.
class Trail {
 public:
  static constexpr std::int64_t kKept = kKiB;

  void add(std::string_view bytes) {
    offset_ += std::ssize(bytes);
    first_.append(bytes.substr(0, kKept - first_.size()));
    last_.append(tail_of(bytes));
    last_ = std::string(tail_of(last_));
  }
  void jump(std::int64_t count) { offset_ += count; }

  std::int64_t offset() const { return offset_; }
  std::uint64_t check() const { return hash_bytes(first_ + last_); }

 private:
  static std::string_view tail_of(std::string_view bytes) {
    return bytes.substr(bytes.size() - std::min<std::size_t>(bytes.size(), kKept));
  }

  std::int64_t offset_ = 0;
  std::string first_;
  std::string last_;
};

class RecordFile final : public FileReader {
 public:
  RecordFile(Reading reading, std::unique_ptr<TextStream> stream, std::string_view head)
      : reading_(std::move(reading)),
        name_(shown_name(reading_.file.path)),
        stream_(std::move(stream)),
        in_long_line_(reading_.from.in_long_line) {
    unread_.replace_with(head);
    if (reading_.from.offset > 0) resume();
  }

  Chunk read(bool complete) override {
    at_end_ = false;
    stream_->set_may_grow(!complete);
    if (!layout_ && !find_layout(complete)) return nothing();
    const Framer& framer = *layout_->framer;
    const std::size_t header = trail_.offset() == 0 ? layout_->header_bytes : 0;
    for (bool more = true; more;) {
      more = fill(reading_.chunk_bytes);
      if (in_long_line_ && !leave_long_line()) continue;
      const std::string_view body = unread_.view().substr(header);
      std::size_t whole = framer.whole_size(body);
      if (stream_->at_end() && (complete || framer.is_closed(body.substr(whole)))) {
        whole = body.size();
      }
      if (whole > 0) {
        at_end_ = stream_->at_end();
        return cut(header, whole);
      }
      // A line at the limit may have come as far as the \r of its end.
      if (std::ssize(body) > options().max_record_bytes + 1) return cut_long_line(header);
    }
    return nothing();
  }

  bool at_end() const override { return at_end_; }
  bool has_leftover() const override {
    const std::size_t header = layout_ && trail_.offset() == 0 ? layout_->header_bytes : 0;
    return unread_.view().size() > header || stream_->awaits_rest_of_character();
  }
  bool is_slow_to_reopen() const override { return stream_->is_converted(); }
  Bookmark bookmark() const override { return {trail_.offset(), trail_.check(), in_long_line_}; }
  std::int64_t stored_offset() const override { return stream_->stored_offset(); }

 private:
  const ReadOptions& options() const { return reading_.decoding->options; }

  Chunk nothing() {
    at_end_ = stream_->at_end();
    return nullptr;
  }

  /// Reads up to `size` unread bytes, or doubles them. Returns whether more may be waiting.
  bool fill(std::size_t size) {
    const std::size_t had = unread_.view().size();
    const std::size_t count = had < size ? size - had : had;
    unread_.fill(*stream_, count);
    return unread_.view().size() == had + count;
  }

  bool find_layout(bool complete) {
    const Decoding& decoding = *reading_.decoding;
    for (bool more = true; more && !layout_;) {
      more = fill(kHeadBytes);
      const bool sees_all =
          (complete && stream_->at_end()) || unread_.view().size() >= kMostHeadBytes;
      layout_ = millrace::find_layout({name_, unread_.view(), sees_all}, options(),
                                      decoding.inferred ? nullptr : options().schema.get());
    }
    if (!layout_) return false;
    if (layout_->header_bytes >= kMostHeadBytes) {
      throw JobError(
          message("no header ends in the first {} of {}, the limit. Check its line ends.",
                  format_size(kMostHeadBytes), name_));
    }
    decoder_ = make_decoder(decoding, *layout_);
    if (reading_.header) *reading_.header = unread_.view().substr(0, layout_->header_bytes);
    return true;
  }

  void resume() {
    stream_->set_may_grow(true);
    while (!find_layout(/*complete=*/true)) {
    }
    const std::int64_t offset = reading_.from.offset;
    while (trail_.offset() < offset) {
      const std::int64_t left = offset - trail_.offset();
      if (unread_.view().empty()) {
        if (stream_->at_end()) break;
        if (trail_.offset() >= Trail::kKept && left > Trail::kKept) {
          stream_->skip(left - Trail::kKept);
          trail_.jump(left - Trail::kKept);
        }
        fill(Trail::kKept);
      }
      take(std::min<std::size_t>(unread_.view().size(), offset - trail_.offset()));
    }
    if (trail_.offset() != offset || trail_.check() != reading_.from.check) {
      throw FileChanged(reading_.file.path);
    }
  }

  std::shared_ptr<arrow::ResizableBuffer> take(std::size_t size) {
    trail_.add(unread_.view().substr(0, size));
    return unread_.replace_with(unread_.view().substr(size));
  }

  bool leave_long_line() {
    const std::size_t end = unread_.view().find(layout_->framer->line_end().value_or('\n'));
    in_long_line_ = end == std::string_view::npos;
    take(in_long_line_ ? unread_.view().size() : end + 1);
    return !in_long_line_;
  }

  /// The beginning of the line stands for it, and the decoder refuses that for its size.
  Chunk cut_long_line(std::size_t header) {
    const std::optional<char> line_end = layout_->framer->line_end();
    if (!line_end) {
      throw JobError(
          message("the JSON value at byte {} of {} is longer than {}, or is never "
                  "closed. Mend it, or raise `max_record_size`.",
                  trail_.offset() + header, name_, format_size(options().max_record_bytes)));
    }
    const std::string_view body = unread_.view().substr(header);
    const std::size_t end = body.find(*line_end);
    in_long_line_ = end == std::string_view::npos;
    return cut(header, in_long_line_ ? body.size() : end + 1);
  }

  Chunk cut(std::size_t header, std::size_t size) {
    const std::int64_t line = header > 0 ? layout_->header_lines : 0;
    const std::int64_t titles = header > 0 && layout_->csv ? layout_->csv->title_lines : 0;
    const std::string_view bytes = unread_.view().substr(header, size);
    return [origin = Origin{.source = name_, .storage = take(header + size)}, bytes, line, titles,
            is_cut_short = in_long_line_, framer = layout_->framer, decoder = decoder_] mutable {
      const std::int64_t end = framer->split(bytes, line, origin.records);
      Decoded decoded = decoder->decode(std::move(origin));
      decoded.extent = is_cut_short ? line + 1 : end;
      if (titles > 0) decoded.counts["lines above a header"] += titles;
      return decoded;
    };
  }

  Reading reading_;
  std::string name_;
  std::unique_ptr<TextStream> stream_;
  Unread unread_;
  Trail trail_;
  std::optional<Layout> layout_;
  std::shared_ptr<const Decoder> decoder_;
  bool in_long_line_;
  bool at_end_ = false;
};

}  // namespace

std::unique_ptr<FileReader> read_records(Reading reading, std::unique_ptr<TextStream> stream,
                                         std::string_view head) {
  return std::make_unique<RecordFile>(std::move(reading), std::move(stream), head);
}

}  // namespace millrace
