#include "trace/glimpse.h"

#include "io/messages/transient_source.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr std::int64_t kRecordsGlimpsed = 100'000;
/// From the first record.
constexpr std::chrono::seconds kLongestGlimpse{3};

class Glimpse final : public Source {
 public:
  Glimpse(std::unique_ptr<Source> source, std::atomic<bool>& is_cut_short)
      : source_(std::move(source)),
        may_trickle_(!source_->bounded() || dynamic_cast<TransientSource*>(source_.get())),
        is_cut_short_(is_cut_short) {}

  SchemaPtr schema() const override { return source_->schema(); }
  bool bounded() const override { return true; }
  bool has_event_times() const override { return source_->has_event_times(); }

  void open(const SourceContext& context) override {
    source_->open(context);
    finishes_ = source_->bounded() || source_->wind_down();
  }

  Backlog poll(Timestamp now) override {
    if (is_over_) return {.finished = true};
    now_ = now;
    Backlog backlog = source_->poll(now);
    if (!backlog.waiting_for.empty()) throw JobError(backlog.waiting_for);
    is_over_ = backlog.finished || (!finishes_ && backlog.ready.empty() && !backlog.unopened);
    if (!is_over_ && (records_ >= kRecordsGlimpsed || now > deadline_)) {
      is_over_ = is_cut_short_ = true;
    }
    backlog.wants_checkpoint = false;
    return is_over_ ? Backlog{.finished = true} : backlog;
  }

  Chunk read(PartitionId partition) override {
    Chunk chunk = source_->read(partition);
    if (!chunk) return nullptr;
    if (may_trickle_) deadline_ = std::min(deadline_, now_ + kLongestGlimpse);
    // Here and not on any thread, so that where it ends depends only on the data.
    Decoded decoded = chunk();
    records_ += std::ssize(decoded.origin.records);
    return [decoded = std::move(decoded)]() mutable { return std::move(decoded); };
  }

  std::string snapshot() override { return ""; }

 private:
  std::unique_ptr<Source> source_;
  bool may_trickle_;
  std::atomic<bool>& is_cut_short_;
  bool finishes_ = false;
  bool is_over_ = false;
  std::int64_t records_ = 0;
  Timestamp now_;
  Timestamp deadline_ = kEndOfTime;
};

}  // namespace

std::unique_ptr<Source> glimpse_of(std::unique_ptr<Source> source,
                                   std::atomic<bool>& is_cut_short) {
  return std::make_unique<Glimpse>(std::move(source), is_cut_short);
}

}  // namespace millrace
