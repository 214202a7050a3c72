#include "io/messages/message_source.h"

#include "graph/placement.h"
#include "graph/rereader.h"
#include "io/messages/message_decoder.h"
#include "io/messages/transient_source.h"

namespace millrace {
namespace {

class MessageSource : public TransientSource, public Rereader {
 public:
  MessageSource(std::unique_ptr<Inlet> inlet, MessageReading options)
      : inlet_(std::move(inlet)), decoder_(std::move(options)) {}

  SchemaPtr schema() const override { return decoder_.schema(); }
  bool bounded() const override { return false; }
  bool has_event_times() const override { return decoder_.dates_rows(); }
  bool takes_from_others() const override { return inlet_->takes_from_others(); }

  void open(const SourceContext& context) override { inlet_->open(context); }

  Backlog poll(Timestamp now) override {
    now_ = now;
    return inlet_->poll();
  }

  Chunk read(PartitionId partition) override {
    Messages messages = inlet_->read(partition);
    if (messages.size() == 0 && messages.counts.empty()) return nullptr;
    messages.arrival = now_;
    return [this, messages = std::move(messages)]() mutable { return decode(std::move(messages)); };
  }

  Decoded decode(Messages messages) const override { return decoder_.decode(std::move(messages)); }

  std::shared_ptr<const Messages> messages_of(const Decoded& chunk) const override {
    return std::static_pointer_cast<const Messages>(chunk.origin.storage);
  }

  std::string snapshot() override { return inlet_->snapshot(); }
  void acknowledge(std::string_view snapshot) override { inlet_->acknowledge(snapshot); }

  bool reads(const std::string& source) const override { return inlet_->reads(source); }

  std::expected<Decoded, std::string> reread(Origin records) const override {
    if (auto decoded = decoder_.decode_payloads(std::move(records))) return *std::move(decoded);
    return std::unexpected("its row needs parts of the message that a letter does not keep");
  }

 private:
  std::unique_ptr<Inlet> inlet_;
  MessageDecoder decoder_;
  Timestamp now_;
};

class DivisibleMessageSource final : public MessageSource, public Divisible {
 public:
  DivisibleMessageSource(Divisible& divisible, std::unique_ptr<Inlet> inlet, MessageReading options)
      : MessageSource(std::move(inlet), std::move(options)), divisible_(divisible) {}

  void keep_to(Share share) override { divisible_.keep_to(share); }
  std::string unite(std::span<const std::string> snapshots) const override {
    return divisible_.unite(snapshots);
  }

 private:
  Divisible& divisible_;
};

}  // namespace

std::unique_ptr<Source> make_message_source(std::unique_ptr<Inlet> inlet, MessageReading options) {
  if (auto* divisible = dynamic_cast<Divisible*>(inlet.get())) {
    return std::make_unique<DivisibleMessageSource>(*divisible, std::move(inlet),
                                                    std::move(options));
  }
  return std::make_unique<MessageSource>(std::move(inlet), std::move(options));
}

}  // namespace millrace
