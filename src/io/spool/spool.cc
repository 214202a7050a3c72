#include "io/spool/spool.h"

#include <set>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "base/text.h"
#include "base/units.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/spool/encoded_bytes.h"
#include "io/spool/frame.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

/// Its last byte is the version of the files and of the tokens.
constexpr std::string_view kMagic = "MRSPOOL\2";

/// An epoch up to this size travels in its token, which saves a quiet job two syncs a sink.
constexpr std::int64_t kLargestHeldEpoch = 32 * kKiB;

struct Token {
  std::int64_t rows = 0;
  std::int64_t size = 0;
  bool is_last = false;
  /// Empty if the token holds the bytes itself.
  std::string_view file;
  std::string_view held;

  std::string bytes() const {
    std::string out(1, kMagic.back());
    ByteWriter writer(out);
    writer.varint(rows);
    writer.varint(size);
    writer.fixed(is_last);
    writer.text(file);
    writer.raw(held);
    return out;
  }

  static Token of(const Committable& epoch) {
    ByteReader in(epoch.token);
    if (const auto version = in.fixed<char>(); version != kMagic.back()) {
      throw JobError(message(
          "the rows that `{}` has yet to commit are in spool format {}, which this Millrace cannot "
          "read. Resume with the Millrace that wrote them.",
          epoch.step, version));
    }
    return {static_cast<std::int64_t>(in.varint()), static_cast<std::int64_t>(in.varint()),
            in.fixed<bool>(), in.text(), in.rest()};
  }
};

std::shared_ptr<arrow::io::RandomAccessFile> open_bytes(Disk& disk, const SpooledBatch& place) {
  if (place.bytes) return std::make_shared<arrow::io::BufferReader>(place.bytes);
  return disk.open(place.path);
}

}  // namespace

Spool::Spool(const SinkContext& context, SchemaPtr schema)
    : disk_(context.disk),
      step_(context.step),
      folder_(context.staging),
      schema_(std::move(schema)),
      epoch_(context.next_epoch) {
  std::set<std::string_view> pending;
  for (const Committable& epoch : context.pending) pending.insert(Token::of(epoch).file);
  for (const std::string& name : disk_->list(folder_)) {
    if (name.ends_with(".spool") && !pending.contains(name)) disk_->remove(folder_ + "/" + name);
  }
}

Batch Spool::encode(const Batch& batch) { return carry_bytes(pack_frame(batch), batch.size()); }

void Spool::write(const Batch& encoded) {
  const std::string_view frames = carried_bytes(*encoded.columns);
  if (size_ == 0) size_ = std::ssize(held_ = kMagic);
  rows_ += encoded.size();
  size_ += std::ssize(frames);
  if (size_ <= kLargestHeldEpoch) {
    held_ += frames;
    return;
  }
  if (!file_) {
    disk_->make_folder(folder_);
    file_ = disk_->create(folder_ + "/" + file_name());
    must(file_->Write(std::exchange(held_, {})));
  }
  must(file_->Write(frames));
}

bool Spool::is_last(const Committable& epoch) { return Token::of(epoch).is_last; }

Prepared Spool::prepare(Epoch epoch, bool is_last) {
  const std::string name = file_ ? file_name() : "";
  Prepared prepared{.token = Token{rows_, size_, is_last, name, held_}.bytes(), .bytes = size_};
  if (file_) {
    must(std::exchange(file_, nullptr)->Close());
    prepared.to_sync = {folder_ + "/" + name, folder_};
  }
  epoch_ = epoch + 1;
  rows_ = size_ = 0;
  held_.clear();
  return prepared;
}

std::vector<SpooledBatch> Spool::batches(const Committable& epoch) const {
  const Token token = Token::of(epoch);
  if (token.rows == 0) return {};
  SpooledBatch next{.offset = std::ssize(kMagic)};
  if (token.file.empty()) {
    next.path = "in the checkpoint";
    next.bytes = arrow::Buffer::FromString(std::string(token.held));
  } else {
    next.path = message("{}/{}", folder_, token.file);
    if (!disk_->exists(next.path)) refuse_damaged(next.path, "it is missing");
  }
  const auto file = open_bytes(*disk_, next);
  const std::string doing = "cannot read " + next.path;
  if (must(file->GetSize(), doing) != token.size) refuse_damaged(next.path, "its size has changed");
  if (std::string_view(*must(file->ReadAt(0, kMagic.size()), doing)) != kMagic) {
    refuse_damaged(next.path, "it does not begin as a spool does");
  }

  std::vector<SpooledBatch> found;
  std::int64_t rows = 0;
  for (; next.offset < token.size; next.offset += next.size) {
    FrameHead head{};
    must(file->ReadAt(next.offset, sizeof head, &head), doing);
    if (head.size < sizeof head || head.size > token.size - next.offset) break;
    next.size = head.size;
    rows += next.rows = head.rows;
    found.push_back(next);
  }
  if (next.offset != token.size || rows != token.rows) {
    refuse_damaged(next.path, "its batches do not add up");
  }
  return found;
}

ColumnsPtr Spool::read(const SpooledBatch& batch) const {
  const auto frame = must(open_bytes(*disk_, batch)->ReadAt(batch.offset, batch.size),
                          "cannot read " + batch.path);
  ColumnsPtr rows = unpack_frame(frame, schema_);
  if (!rows) {
    refuse_damaged(batch.path, message("the batch at byte {} fails its checksum", batch.offset));
  }
  return rows;
}

void Spool::discard(const Committable& epoch) const {
  const Token token = Token::of(epoch);
  if (!token.file.empty()) disk_->remove(message("{}/{}", folder_, token.file));
}

std::string Spool::file_name() const { return message("{}.spool", epoch_); }

void Spool::refuse_damaged(const std::string& path, std::string_view fault) const {
  throw JobError(
      message("the spool {} is damaged: {}. It holds rows that `{}` has yet to commit. Restore it, "
              "or start a new run with --fresh.",
              path, fault, step_));
}

}  // namespace millrace
