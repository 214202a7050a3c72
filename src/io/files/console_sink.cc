#include "io/files/console_sink.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <arrow/buffer.h>

#include "base/text.h"
#include "formats/line_encoder.h"
#include "graph/placement.h"
#include "host/disk.h"
#include "io/spool/encoded_bytes.h"
#include "io/spool/spool.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

class ConsoleSink final : public Sink, public AtPath, Destination {
 public:
  ConsoleSink(Console console, const Encoding& encoding, const arrow::Schema& schema)
      : console_(console), encoder_(encoding, schema) {}

  std::string path() const override { return console_ == Console::out ? "-" : ""; }

  std::string describe() const override {
    return console_ == Console::out ? "standard output" : "standard error";
  }

  void open(const SinkContext& context) override {
    context_ = context;
    spool_.emplace(context, carrier_schema());
    if (context.disk->exists(progress_path())) {
      printed_ = ByteReader(context.disk->read(progress_path())).fixed<Epoch>();
    }
    owes_header_ = !encoder_.header().empty() && printed_ == 0 && context.pending.empty();
  }

  Destination& destination() override { return *this; }

  Batch encode(const Batch& batch) const override {
    return Spool::encode(
        carry_bytes(arrow::Buffer::FromString(encoder_.encode(batch)), batch.size()));
  }

  void write(const Batch& encoded) override { spool_->write(encoded); }

  std::optional<Prepared> prepare(Epoch epoch) override {
    if (!std::exchange(owes_header_, false) && !spool_->has_rows()) return std::nullopt;
    return spool_->prepare(epoch);
  }

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    for (const Committable& epoch : epochs) {
      if (epoch.epoch > printed_) {
        if (printed_ == 0) print(encoder_.header());
        for (const SpooledBatch& batch : spool_->batches(epoch)) {
          print(carried_bytes(*spool_->read(batch)));
        }
        record_printed(epoch.epoch);
      }
      spool_->discard(epoch);
    }
    return {};
  }

 private:
  void print(std::string_view bytes) const {
    std::FILE* stream = console_ == Console::out ? stdout : stderr;
    if (std::fwrite(bytes.data(), 1, bytes.size(), stream) != bytes.size() ||
        std::fflush(stream) != 0) {
      throw JobError(
          message("cannot write to {}: {}.", describe(), std::generic_category().message(errno)));
    }
  }

  void record_printed(Epoch epoch) {
    std::string bytes;
    ByteWriter(bytes).fixed(epoch);
    context_.disk->make_folder(context_.staging);
    context_.disk->replace(progress_path(), bytes);
    printed_ = epoch;
  }

  std::string progress_path() const { return context_.staging + "/printed"; }

  Console console_;
  LineEncoder encoder_;
  SinkContext context_{};
  std::optional<Spool> spool_;
  Epoch printed_ = 0;
  bool owes_header_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_console_sink(Console console, const Encoding& encoding,
                                        const SchemaPtr& schema) {
  return std::make_unique<ConsoleSink>(console, encoding, *schema);
}

}  // namespace millrace
