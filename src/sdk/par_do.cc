#include <arrow/type.h>

#include "base/text.h"
#include "operators/rows/sieve.h"
#include "operators/rows/stateless.h"
#include "sdk/builder.h"
#include "sdk/invoker.h"

namespace millrace::detail {
namespace {

/// Emits what the function makes.
class Mapper final : public Operator {
 public:
  explicit Mapper(std::shared_ptr<const StepCode> code)
      : invoker_(std::move(code), Invoker::Moments::of_rows) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    std::vector<Rejection> rejections;
    invoker_.begin(&batch, out);
    for (std::size_t index = 0, count = batch.size(); index < count; ++index) {
      if (auto failed = invoker_.on_element(index)) rejections.push_back(*std::move(failed));
    }
    invoker_.end();
    out.verdicts().accepted += batch.size() - std::ssize(rejections);
    out.reject(batch, std::move(rejections));
  }

 private:
  Invoker invoker_;
};

/// Sends the rows themselves where the function says.
class Router final : public Operator {
 public:
  Router(std::shared_ptr<const StepCode> code, int ports, Sieve sieve)
      : invoker_(std::move(code), Invoker::Moments::of_rows), ports_(ports), sieve_(sieve) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    std::vector<Rejection> rejections;
    std::vector<Rows> routed(ports_);
    invoker_.begin(&batch, out);
    for (std::size_t index = 0; const RowId row : batch.rows()) {
      if (auto failed = invoker_.on_element(index++)) {
        rejections.push_back(*std::move(failed));
      } else if (invoker_.port() == Call::kFiltered) {
        ++out.verdicts().filtered;
      } else {
        routed[invoker_.port()].push_back(row);
      }
    }
    for (int port = 0; port < ports_; ++port) {
      out.verdicts().accepted += std::ssize(routed[port]);
      sieve_.emit(batch, std::move(routed[port]), out, port);
    }
    out.reject(batch, std::move(rejections));
  }

 private:
  Invoker invoker_;
  int ports_;
  Sieve sieve_;
};

}  // namespace

Node add_par_do(Node input, UserFn fn) {
  return apply_to(input, fn.type, [&](const Shape& shape) {
    const auto code = std::make_shared<const StepCode>(std::move(fn), shape);
    return stateless<Mapper>(code->outputs, code);
  });
}

Node add_router(Node input, UserFn fn, int ports) {
  return apply_to(input, fn.type, [&](const Shape& shape) {
    if (ports < 1) throw PipelineError(message("there cannot be {} parts.", ports));
    const Sieve sieve(shape);
    std::vector<Transform::Port> outputs;
    outputs.reserve(ports);
    for (int port = 0; port < ports; ++port)
      outputs.push_back({port_name(port), sieve.output(shape)});
    return stateless<Router>(outputs, std::make_shared<const StepCode>(std::move(fn), shape), ports,
                             sieve);
  });
}

Node add_copy(Node rows, const Type& from, const Type& to) {
  // The subject is a scratch object, which the next row overwrites.
  const auto move = [&to](Call& call) {
    to.move_array(const_cast<void*>(call.subject), call.outlets[0]->add(), 1);
  };
  Node copied = rows.builder->unnamed([&] { return add_par_do(rows, {"As", &from, {&to}, move}); });
  copied.applied = rows.applied;
  return copied;
}

Node convert(Node rows, const Type& type) {
  const bool fits = describe(*shape_of(rows).schema) == describe(*schema_of(type));
  return fits ? rows : add_copy(rows, type, type);
}

}  // namespace millrace::detail
