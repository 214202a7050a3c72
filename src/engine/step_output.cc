#include "engine/step_output.h"

#include <ranges>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

StepOutput::StepOutput(const Step& step, Yield& yield, Timestamp now,
                       std::function<void(Batch, int)> emitted)
    : step_(step), yield_(yield), now_(now), emitted_(std::move(emitted)) {
  yield_.batches.resize(step.outputs.size());
}

void StepOutput::emit(Batch batch, int port) {
  if (batch.empty()) return;
  if (emitted_) return emitted_(std::move(batch), port);
  yield_.account.emitted += batch.size();
  yield_.batches[port].push_back(std::move(batch));
}

void StepOutput::reject(const Batch& batch, std::vector<Rejection> rejections) {
  constexpr int kSampled = 32;
  // A retraction is no record. The row that it stands for had its own verdict here.
  yield_.account.verdicts.filtered += static_cast<std::int64_t>(std::erase_if(
      rejections, [&](const Rejection& rejection) { return batch.retracts(rejection.row); }));
  if (rejections.empty()) return;
  for (const Rejection& rejection : rejections) {
    ++yield_.account.dead[std::to_underlying(rejection.kind)];
  }
  for (const Rejection& rejection : rejections | std::views::take(kSampled)) {
    ++yield_.reasons[rejection.reason];
  }
  if (!step_.error_port) {
    throw JobError(
        message("`{}` cannot write a dead letter: {}", step_.name, rejections[0].reason));
  }
  const int port = *step_.error_port;
  yield_.batches[port].push_back(
      make_dead_letters(step_.outputs[port].shape.schema, step_.name, batch, rejections, now_));
}

void StepOutput::count(const std::string& name, std::int64_t amount) {
  yield_.account.counts[name] += amount;
}

}  // namespace millrace
