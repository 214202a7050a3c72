#include "operators/rows/filter.h"

#include "operators/rows/conditions.h"
#include "operators/rows/sieve.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

class Filter final : public Operator {
 public:
  Filter(const sql::Expressions& keep, Sieve sieve) : evaluator_(keep), sieve_(sieve) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    Rows kept = filter_rows(evaluator_, batch, out);
    out.verdicts().accepted += std::ssize(kept);
    sieve_.emit(batch, std::move(kept), out);
  }

 private:
  sql::Evaluator evaluator_;
  Sieve sieve_;
};

}  // namespace

Transform plan_filter(const Shape& input, const sql::Expressions& condition) {
  condition.require_conditions("`keep`");
  const Sieve sieve(input);
  Shape output = sieve.output(input);
  // It chooses among the versions itself, as `pane_info.is_last` does.
  if (input.reads_pane_field(condition.text(0))) output.settle();
  return stateless<Filter>({{"", output}}, condition, sieve);
}

}  // namespace millrace
