#include "operators/rows/preceded.h"

namespace millrace {
namespace {

/// Hands what one operator emits to the next, whose verdicts are the ones that count.
class Relay final : public Output {
 public:
  Relay(Operator& next, Output& out) : next_(next), out_(out) {}

  void emit(Batch batch, int /*port*/) override { next_.process(0, std::move(batch), out_); }
  void reject(const Batch& batch, std::vector<Rejection> rejections) override {
    out_.reject(batch, std::move(rejections));
  }
  Verdicts& verdicts() override { return interim_; }
  void count(const std::string& name, std::int64_t amount) override { out_.count(name, amount); }
  Timestamp now() const override { return out_.now(); }

 private:
  Operator& next_;
  Output& out_;
  Verdicts interim_;
};

class OperatorPair final : public Operator {
 public:
  OperatorPair(std::unique_ptr<Operator> first, std::unique_ptr<Operator> second)
      : first_(std::move(first)), second_(std::move(second)) {}

  void process(int input, Batch batch, Output& out) override {
    Relay relay(*second_, out);
    first_->process(input, std::move(batch), relay);
  }

  Progress advance(Timestamp watermark, Output& out) override {
    return second_->advance(watermark, out);
  }

 private:
  std::unique_ptr<Operator> first_;
  std::unique_ptr<Operator> second_;
};

}  // namespace

Transform preceded_by(const Transform& first, Transform second) {
  second.parallel = [make_first = first.parallel, make_second = second.parallel] {
    return std::make_unique<OperatorPair>(make_first(), make_second());
  };
  return second;
}

}  // namespace millrace
