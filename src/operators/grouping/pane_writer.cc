#include "operators/grouping/pane_writer.h"

#include <utility>

#include "base/units.h"

namespace millrace {
namespace {

constexpr std::int64_t kBatchRows = 8192;
constexpr std::size_t kBatchBytes = 16 * kMiB;

}  // namespace

PaneWriter::PaneWriter(const GroupingPlan& plan) : plan_(plan), decoder_(plan.written) {}

void PaneWriter::write(std::string_view rows, std::int64_t count, const Label& label, Output& out) {
  ByteReader in(rows);
  for (; count > 0; --count) {
    const std::size_t unread = in.rest().size();
    decoder_.append(in);
    bytes_ += unread - in.rest().size();
    event_times_.push_back(label.window.end - Duration{1});
    windows_.push_back(label.window);
    panes_.push_back(label.pane);
    if (plan_.windowing.allowed_lateness > Duration::zero()) watermarks_.push_back(label.watermark);
    if (decoder_.size() >= kBatchRows || bytes_ >= kBatchBytes) flush(out);
  }
}

void PaneWriter::flush(Output& out) {
  if (decoder_.size() == 0) return;
  bytes_ = 0;
  // Copies, so that the vectors keep their room for the next batch.
  const auto hand_over = []<class T>(std::vector<T>& values) {
    PerRow<T> shared = values.empty() ? nullptr : share(values);
    values.clear();
    return shared;
  };
  Batch batch{.columns = decoder_.finish(),
              .event_times = hand_over(event_times_),
              .watermarks = hand_over(watermarks_),
              .windows = hand_over(windows_),
              .panes = hand_over(panes_)};
  out.emit(plan_.shown.empty() ? std::move(batch) : batch.project(plan_.shown));
}

}  // namespace millrace
