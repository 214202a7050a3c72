#include <arrow/record_batch.h>

#include "base/text.h"
#include "formats/parquet_reader.h"
#include "io/files/file_reader.h"

namespace millrace {
namespace {

class ParquetFile final : public FileReader {
 public:
  explicit ParquetFile(Reading reading)
      : reading_(std::move(reading)),
        name_(shown_name(reading_.file.path)),
        at_{reading_.from.offset, fingerprint_of(reading_.file.path, reading_.file.size)} {
    if (at_.offset > 0 && at_.check != reading_.from.check) throw FileChanged(reading_.file.path);
    rows_.emplace(open_stored(reading_.file.path), name_);
    rows_->start_at(at_.offset, reading_.chunk_bytes);
  }

  Chunk read(bool /*complete*/) override {
    ColumnsPtr stored = rows_->next();
    at_end_ = !stored;
    if (at_end_) return nullptr;
    at_.offset += stored->num_rows();
    return [stored = std::move(stored), decoding = reading_.decoding, name = name_] {
      return decode_parquet(*stored, *decoding, name);
    };
  }

  bool at_end() const override { return at_end_; }
  Bookmark bookmark() const override { return at_; }
  std::int64_t stored_offset() const override {
    return reading_.file.size / (rows_->rows() + 1) * at_.offset;
  }

 private:
  Reading reading_;
  std::string name_;
  Bookmark at_;
  std::optional<ParquetReader> rows_;
  bool at_end_ = false;
};

}  // namespace

std::unique_ptr<FileReader> read_parquet(Reading reading) {
  return std::make_unique<ParquetFile>(std::move(reading));
}

}  // namespace millrace
