#include "io/archive/recorder.h"

#include <algorithm>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "formats/parquet_writer.h"
#include "graph/placement.h"
#include "host/clock.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/archive/archive_rows.h"
#include "io/archive/message_finder.h"

namespace millrace {
namespace {

/// What an epoch's token says. The name is empty if the epoch has no file.
struct StagedFile {
  std::int64_t size = 0;
  std::string name;

  std::string token() const {
    std::string bytes;
    ByteWriter(bytes).varint(size);
    return bytes + name;
  }

  static StagedFile of(const Committable& epoch) {
    ByteReader in(epoch.token);
    return {static_cast<std::int64_t>(in.varint()), std::string(in.rest())};
  }
};

class ArchiveSink final : public Recorder, public Destination, public AtPath {
 public:
  ArchiveSink(const TransientSource& source, ArchiveFolder folder,
              std::optional<Duration> retention)
      : source_(source),
        folder_(std::move(folder)),
        retention_(retention),
        finder_(source, folder_) {}

  std::string describe() const override { return message("files {}/*/*.parquet", folder_.path()); }
  std::string path() const override { return folder_.path(); }
  SchemaPtr schema() const override { return archive_schema(); }

  ColumnsPtr rows_of(const Decoded& chunk, const Recording& recording) const override {
    return archive_rows(*source_.messages_of(chunk), recording);
  }

  std::expected<Decoded, std::string> reread(const Origin& records,
                                             const Origin& originals) override {
    return finder_.find(records, originals).transform([&](Messages messages) {
      return source_.decode(std::move(messages));
    });
  }

  void open(const SinkContext& context) override {
    context_ = context;
    epoch_ = context.next_epoch;
    is_measured_ = context.committed > 0;
    has_prepared_ = false;
    for (const std::string& name : context.disk->list(context.staging)) {
      const std::string path = message("{}/{}", context.staging, name);
      const auto is_it = [&](const Committable& pending) { return staged(pending.epoch) == path; };
      if (std::ranges::none_of(context.pending, is_it)) context.disk->remove(path);
    }
  }

  Destination& destination() override { return *this; }

  void write(const Batch& encoded) override {
    const arrow::RecordBatch& rows = *encoded.columns;
    if (parquet_) {
      extent_.count += rows.num_rows();
    } else {
      context_.disk->make_folder(context_.staging);
      file_ = context_.disk->create(staged(epoch_));
      parquet_.emplace(*archive_schema(), archive_encoding(), file_);
      extent_ = extent_of(rows);
    }
    parquet_->write(rows);
    last_arrival_ = last_arrival_in(rows);
  }

  std::optional<Prepared> prepare(Epoch epoch) override {
    epoch_ = epoch + 1;
    // Even with no messages, the first commit measures the archive and applies the retention.
    const bool is_first = !std::exchange(has_prepared_, true);
    if (!parquet_) return is_first ? std::optional(Prepared{StagedFile{}.token()}) : std::nullopt;
    parquet_->finish();
    parquet_.reset();
    const StagedFile file{must(file_->Tell()), ArchiveFolder::name_of(extent_, last_arrival_)};
    must(std::exchange(file_, nullptr)->Close());
    return Prepared{file.token(), {staged(epoch), context_.staging}, file.size};
  }

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    std::int64_t growth = 0;
    for (const Committable& epoch : epochs) {
      const StagedFile file = StagedFile::of(epoch);
      if (!file.name.empty()) folder_.publish(staged(epoch.epoch), file.name);
      growth += file.size;
    }
    growth -= expire();
    // A new run's ledger starts from nothing, and the archive may not.
    if (!is_measured_) growth = folder_.size();
    is_measured_ = true;
    return {{context_.step, kArchivedBytes, growth}};
  }

 private:
  std::string staged(Epoch epoch) const { return message("{}/{}.staged", context_.staging, epoch); }

  std::int64_t expire() {
    if (!retention_) return 0;
    const Timestamp day = std::chrono::floor<std::chrono::days>(system_time() - *retention_);
    if (day == expired_before_) return 0;
    const std::int64_t bytes = folder_.expire(day);
    expired_before_ = day;
    return bytes;
  }

  const TransientSource& source_;
  ArchiveFolder folder_;
  std::optional<Duration> retention_;
  MessageFinder finder_;
  SinkContext context_;

  Epoch epoch_ = 0;
  bool has_prepared_ = false;
  std::shared_ptr<arrow::io::OutputStream> file_;
  std::optional<ParquetWriter> parquet_;
  ArchiveFile extent_;
  Timestamp last_arrival_;

  bool is_measured_ = false;
  Timestamp expired_before_ = kBeginningOfTime;
};

}  // namespace

std::unique_ptr<Recorder> make_recorder(const TransientSource& source, ArchiveFolder folder,
                                        std::optional<Duration> retention) {
  return std::make_unique<ArchiveSink>(source, std::move(folder), retention);
}

}  // namespace millrace
