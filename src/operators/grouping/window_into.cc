#include "operators/grouping/window_into.h"

#include "model/windowing_rules.h"
#include "operators/grouping/grouping.h"

namespace millrace {
namespace {

/// The next grouping step assigns the new windows, so the old ones only have to go.
class ForgetWindows final : public Operator {
 public:
  void process(int /*input*/, Batch batch, Output& out) override {
    out.verdicts().accepted += batch.size();
    batch.windows = nullptr;
    out.emit(std::move(batch));
  }
};

}  // namespace

Transform plan_window_into(const Shape& input, const Windowing& windowing) {
  check_windowing(windowing);
  check_event_time(input, windowing);
  Shape output = input;
  output.windowing = windowing;
  output.grouped = false;
  return {.outputs = {{"", std::move(output)}},
          .parallel = [] { return std::make_unique<ForgetWindows>(); }};
}

}  // namespace millrace
