#include <arrow/record_batch.h>

#include "base/text.h"
#include "io/memory/memory_source.h"
#include "millrace/custom_io.h"
#include "sdk/builder.h"
#include "sdk/guarded.h"
#include "sdk/invoker.h"

namespace millrace::detail {
namespace {

/// Only a read tells whether there is anything to read, so poll() reads one chunk ahead.
class SourceAdapter final : public Source {
 public:
  SourceAdapter(std::string step, UserSource source)
      : step_(std::move(step)),
        source_(std::move(source)),
        schema_(schema_of(*source_.element)),
        layout_(layout_of(*source_.position.type)),
        position_(*source_.position.type),
        elements_(*source_.element) {
    position_.reserve(1);
  }

  SchemaPtr schema() const override { return schema_; }
  bool bounded() const override { return source_.bounded; }

  void open(const SourceContext& context) override {
    if (!context.snapshot.empty()) {
      ByteReader in(context.snapshot);
      if (const std::string_view stored = in.text(); stored != layout_) {
        throw PipelineError(
            message("the Position of `{}` was stored as {}, and is now {}. Change "
                    "it back, or start again with --fresh.",
                    step_, stored, layout_));
      }
      source_.position.decode(in, position_[0]);
    }
    note_position();
  }

  Backlog poll(Timestamp /*now*/) override {
    if (elements_.size() == 0 && supply_ != Supply::finished) {
      const auto thrown = guarded([&] { supply_ = source_.read(position_[0], elements_); });
      if (thrown) throw JobError(message("the source `{}` failed: {}", step_, *thrown));
      if (elements_.size() == 0) note_position();
    }
    if (elements_.size() > 0 || supply_ == Supply::more) return {.ready = {0}};
    return {.finished = supply_ == Supply::finished};
  }

  Chunk read(PartitionId /*partition*/) override {
    if (elements_.size() == 0) return nullptr;
    note_position();
    return chunk_of(elements_.take(schema_), {}, step_);
  }

  std::string snapshot() override { return handed_out_; }

 private:
  void note_position() {
    handed_out_.clear();
    ByteWriter out(handed_out_);
    out.text(layout_);
    source_.position.encode(position_[0], out);
  }

  std::string step_;
  UserSource source_;
  SchemaPtr schema_;
  std::string layout_;
  Objects position_;
  Gathered elements_;
  Supply supply_ = Supply::more;
  std::string handed_out_;
};

}  // namespace

Node add_user_source(Builder& builder, UserSource source, const TimeField& event_time) {
  return builder.read(
      "ReadFrom",
      [&](const std::string& step) {
        return std::make_unique<SourceAdapter>(step, std::move(source));
      },
      event_time_of(event_time));
}

}  // namespace millrace::detail
