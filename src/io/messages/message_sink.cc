#include "io/messages/message_sink.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "host/log.h"
#include "io/messages/message_encoder.h"
#include "io/tables/outbox.h"

namespace millrace {
namespace {

class MessageSink final : public Sink, Destination {
 public:
  MessageSink(std::unique_ptr<Outlet> outlet, const MessageWriting& options, SchemaPtr schema)
      : outlet_(std::move(outlet)), schema_(std::move(schema)), encoder_(options, *schema_) {
    for (const std::string& name : outlet_->own_attributes()) {
      if (!std::ranges::contains(options.fields.attributes, name)) continue;
      throw PipelineError(
          message("the sink sets the attribute `{}` itself, which would hide the field of that "
                  "name. Rename one of them.",
                  name),
          name);
    }
  }

  bool can_reject() const override { return true; }
  std::string describe() const override {
    return message("{} ({})", outlet_->describe(), millrace::describe(*schema_));
  }

  void open(const SinkContext& context) override {
    outlet_->open(context);
    outbox_.emplace(context, schema_);
    if (context.next_epoch == 1 && !context.inputs.empty() && !context.dead_letters) {
      notice(
          message("This is a new run. `{}` cannot tell whether {} has had its input before, so "
                  "it sends every row.",
                  context.step, outlet_->describe()));
    }
  }
  Destination& destination() override { return *this; }

  Batch encode(const Batch& batch) const override { return Outbox::encode(batch); }
  void write(const Batch& encoded) override { outbox_->write(encoded); }
  std::optional<Prepared> prepare(Epoch epoch) override { return outbox_->prepare(epoch); }

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    std::vector<RefusedRow> refused = try_to_commit(epochs);
    // An epoch waits until its refused rows are durable as dead letters. Those before it need not.
    std::size_t clean = epochs.size();
    if (!refused.empty()) {
      const Epoch first = refused.front().place.epoch;
      clean = std::ranges::find(epochs, first, &Committable::epoch) - epochs.begin();
      if (clean > 0 && !try_to_commit(epochs.first(clean)).empty()) clean = 0;
    }
    outbox_->settle(epochs, clean, std::move(refused));
    return {};
  }

 private:
  /// Commits them all, unless it returns any rows.
  std::vector<RefusedRow> try_to_commit(std::span<const Committable> epochs) {
    const Epoch committed = outlet_->begin();
    std::vector<RefusedRow> refused;
    for (const Committable& epoch : epochs) {
      if (epoch.epoch <= committed) continue;
      for (const Outbox::Part& part : outbox_->parts(epoch)) send(outbox_->read(part), refused);
    }
    if (refused.empty()) {
      outlet_->commit(std::max(committed, epochs.back().epoch));
    } else {
      outlet_->abort();
    }
    return refused;
  }

  void send(HeldRows held, std::vector<RefusedRow>& refused) {
    std::vector<Rejection> unfit;
    const Messages messages =
        encoder_.encode({.columns = held.columns, .selection = share(std::move(held.rows))},
                        held.first.index, unfit);
    for (Rejection& each : unfit) {
      refused.push_back({held.place_of(each.row), std::move(each.reason)});
    }
    for (Rejection& each : outlet_->send(held.first.epoch, messages)) {
      refused.push_back({{held.first.epoch, messages[each.row].position}, std::move(each.reason)});
    }
  }

  std::unique_ptr<Outlet> outlet_;
  SchemaPtr schema_;
  MessageEncoder encoder_;
  std::optional<Outbox> outbox_;
};

}  // namespace

std::unique_ptr<Sink> make_message_sink(std::unique_ptr<Outlet> outlet,
                                        const MessageWriting& options, SchemaPtr schema) {
  return std::make_unique<MessageSink>(std::move(outlet), options, std::move(schema));
}

}  // namespace millrace
