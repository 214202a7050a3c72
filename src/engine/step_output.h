#pragma once

#include "engine/round.h"

namespace millrace {

/// Collects what one operator does in one round.
class StepOutput final : public Output {
 public:
  /// What the operator emits goes to `emitted`, if given, rather than out of the step.
  StepOutput(const Step& step, Yield& yield, Timestamp now,
             std::function<void(Batch, int)> emitted = nullptr);

  using Output::emit;
  void emit(Batch batch, int port) override;
  void reject(const Batch& batch, std::vector<Rejection> rejections) override;
  Verdicts& verdicts() override { return yield_.account.verdicts; }
  void count(const std::string& name, std::int64_t amount) override;
  Timestamp now() const override { return now_; }

 private:
  const Step& step_;
  Yield& yield_;
  Timestamp now_;
  std::function<void(Batch, int)> emitted_;
};

}  // namespace millrace
