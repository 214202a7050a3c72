#include "io/archive/playback.h"

#include <utility>

#include <arrow/record_batch.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/parquet_reader.h"
#include "io/archive/archive_rows.h"
#include "io/files/byte_stream.h"
#include "io/messages/transient_source.h"

namespace millrace {
namespace {

/// Cuts one file back into the chunks that the live job read.
class ChunkReader {
 public:
  ChunkReader(const ArchiveFile& file, std::int64_t batch_bytes)
      : parquet_(open_stored(file.path), file.path) {
    parquet_.start_at(0, batch_bytes);
    rows_ = parquet_.next();
    // next() checks the format, so it comes first: another format may have other columns.
    if (!next() || describe(*parquet_.schema()) != describe(*archive_schema()) ||
        parquet_.rows() != file.count || extent_of(*rows_).first != file.first) {
      throw JobError(
          message("{} does not hold what its name says. Restore it from a backup.", file.path));
    }
  }

  /// Nothing at the end.
  std::optional<Arrival> next() const {
    return rows_ ? chunk_beginning_at(*rows_, row_) : std::nullopt;
  }

  Messages take() {
    Messages chunk;
    do {
      row_ = take_messages(*rows_, row_, chunk);
      if (row_ < rows_->num_rows()) break;
      rows_ = parquet_.next();
      row_ = 0;
    } while (rows_ && !next());
    return chunk;
  }

 private:
  ParquetReader parquet_;
  ColumnsPtr rows_;
  std::int64_t row_ = 0;
};

class ArchiveSource final : public Playback {
 public:
  ArchiveSource(std::unique_ptr<Source> live, Tape tape)
      : live_(std::move(live)),
        decoder_(dynamic_cast<const TransientSource&>(*live_)),
        tape_(std::move(tape)) {}

  SchemaPtr schema() const override { return live_->schema(); }
  bool bounded() const override { return !tape_.since; }
  bool has_event_times() const override { return live_->has_event_times(); }

  /// By name alone, as a pipe gives them.
  std::vector<Input> inputs() override {
    std::vector<Input> named;
    for (const Input& input : live_->inputs()) {
      named.push_back({.name = input.name, .fingerprint = random_id()});
    }
    return named;
  }

  void open(const SourceContext& context) override {
    chunk_bytes_ = context.chunk_bytes;
    advance();
  }

  Backlog poll(Timestamp /*now*/) override {
    if (is_over_) return {.finished = bounded() || winds_down_};
    return {.ready = {next_.partition}};
  }

  const Arrival& next() const override { return next_; }

  Chunk read(PartitionId /*partition*/) override {
    // What passed after the last message comes with a chunk that has none.
    Messages messages = file_ ? file_->take() : Messages{};
    is_over_ = !file_;
    if (!is_over_) advance();
    return [this, messages = std::move(messages)]() mutable {
      return decoder_.decode(std::move(messages));
    };
  }

  bool wind_down() override { return winds_down_ = true; }
  std::string snapshot() override { return tape_.position; }

 private:
  void advance() {
    std::optional<Arrival> arrival = file_ ? file_->next() : std::nullopt;
    if (!arrival) file_.reset();
    if (!arrival && opened_ < tape_.files.size()) {
      arrival = file_.emplace(tape_.files[opened_++], chunk_bytes_).next();
    }
    if (!arrival) arrival = tape_.since;
    is_over_ = !arrival;
    if (arrival) next_ = *std::move(arrival);
  }

  std::unique_ptr<Source> live_;
  const TransientSource& decoder_;
  Tape tape_;
  std::int64_t chunk_bytes_ = 0;
  std::size_t opened_ = 0;
  std::optional<ChunkReader> file_;
  Arrival next_;
  bool is_over_ = false;
  bool winds_down_ = false;
};

}  // namespace

std::unique_ptr<Playback> make_playback(std::unique_ptr<Source> live, Tape tape) {
  return std::make_unique<ArchiveSource>(std::move(live), std::move(tape));
}

Messages first_messages_in(const ArchiveFile& file) { return ChunkReader(file, kMiB).take(); }

void for_each_chunk_in(const ArchiveFile& file, const std::function<void(const Messages&)>& take) {
  for (ChunkReader reader(file, kMiB); reader.next();) take(reader.take());
}

}  // namespace millrace
