#include <arrow/record_batch.h>

#include "base/text.h"
#include "host/disk.h"
#include "io/spool/spool.h"
#include "millrace/custom_io.h"
#include "sdk/builder.h"
#include "sdk/guarded.h"
#include "sdk/objects.h"

namespace millrace {
namespace detail {
namespace {

class SinkAdapter final : public Sink, Destination {
 public:
  SinkAdapter(const Type& element, SchemaPtr schema, UserSink sink)
      : schema_(std::move(schema)),
        reader_(element, *schema_),
        elements_(element),
        sink_(std::move(sink)) {}

  std::string describe() const override {
    return "the program's own sink of " + millrace::describe(*schema_);
  }

  void open(const SinkContext& context) override {
    context_ = context;
    spool_.emplace(context, schema_);
  }
  Destination& destination() override { return *this; }

  Batch encode(const Batch& batch) const override { return Spool::encode(batch); }
  void write(const Batch& encoded) override { spool_->write(encoded); }
  std::optional<Prepared> prepare(Epoch epoch) override {
    return spool_->has_rows() ? std::optional(spool_->prepare(epoch)) : std::nullopt;
  }

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    // An epoch leaves the spool once it is delivered, so that must be on record first.
    const std::string record = context_.staging + "/delivered";
    Disk& disk = *context_.disk;
    const Epoch delivered = disk.exists(record) ? ByteReader(disk.read(record)).fixed<Epoch>() : 0;
    for (const Committable& epoch : epochs) {
      if (epoch.epoch > delivered) {
        deliver(epoch);
        std::string bytes;
        ByteWriter(bytes).fixed(epoch.epoch);
        disk.make_folder(context_.staging);
        disk.replace(record, bytes);
      }
      spool_->discard(epoch);
    }
    return {};
  }

 private:
  void deliver(const Committable& epoch) {
    Delivery delivery{context_.run_id, epoch.epoch};
    for (const SpooledBatch& batch : spool_->batches(epoch)) {
      reader_.read_all(spool_->read(batch), elements_);
      const Type::Items items{elements_[0], static_cast<std::size_t>(batch.rows)};
      if (const auto thrown = guarded([&] { sink_(delivery, items); })) {
        throw JobError(message("the sink `{}` failed: {}", context_.step, *thrown));
      }
      ++delivery.part;
    }
  }

  SchemaPtr schema_;
  ObjectReader reader_;
  Objects elements_;
  UserSink sink_;
  SinkContext context_{};
  std::optional<Spool> spool_;
};

}  // namespace

void add_user_sink(Node input, const Type& element, UserSink sink) {
  // A row that does not fit the type must fail while it can still become a dead letter.
  const bool are_letters = input.step == Builder::kDeadLetters;
  const Node checked = are_letters ? input : add_copy(input, element, element);
  input.builder->write("WriteTo", checked, [&](const std::string&, const Shape& rows) {
    return std::make_unique<SinkAdapter>(element, rows.schema, std::move(sink));
  });
}

}  // namespace detail

std::string Delivery::id() const { return message("{}-{}-{}", run, epoch, part); }

}  // namespace millrace
