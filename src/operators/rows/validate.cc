#include "operators/rows/validate.h"

#include <algorithm>

#include <arrow/array/array_primitive.h>

#include "base/text.h"
#include "millrace/errors.h"
#include "operators/rows/conditions.h"
#include "operators/rows/row_text.h"
#include "operators/rows/sieve.h"
#include "operators/rows/stateless.h"
#include "sql/expressions.h"

namespace millrace {
namespace {

class Validator final : public Operator {
 public:
  Validator(const sql::Expressions& checks, std::vector<RowText> reasons, Sieve sieve)
      : evaluator_(checks), reasons_(std::move(reasons)), sieve_(sieve) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    const sql::Evaluated evaluated = evaluator_.evaluate(batch);
    Rows valid = rows_where(evaluated.values, batch.rows());
    if (std::ssize(valid) < batch.size() || !evaluated.failures.empty()) {
      valid = reject_the_rest(batch, valid, evaluated, out);
    }
    out.verdicts().accepted += std::ssize(valid);
    sieve_.emit(batch, std::move(valid), out);
  }

 private:
  /// Returns those of `passed` on which no check failed to compute.
  Rows reject_the_rest(const Batch& batch, const Rows& passed, const sql::Evaluated& evaluated,
                       Output& out) const {
    Rows valid;
    valid.reserve(passed.size());
    std::vector<Rejection> rejections;
    auto next_passed = passed.begin();
    std::size_t next_failure = 0;
    for (const RowId row : batch.rows()) {
      const bool is_true = next_passed != passed.end() && *next_passed == row;
      if (is_true) ++next_passed;
      if (next_failure < evaluated.failures.size() && evaluated.failures[next_failure].row == row) {
        // An earlier rule may be there to guard the one that failed.
        const int failed = evaluated.failed_expressions[next_failure];
        rejections.push_back(
            first_broken(batch, evaluated, row, failed).value_or(evaluated.failures[next_failure]));
        ++next_failure;
      } else if (is_true) {
        valid.push_back(row);
      } else {
        rejections.push_back(*first_broken(batch, evaluated, row, reasons_.size()));
      }
    }
    out.reject(batch, std::move(rejections));
    return valid;
  }

  /// Looks at the first `rules` rules.
  std::optional<Rejection> first_broken(const Batch& batch, const sql::Evaluated& evaluated,
                                        RowId row, std::size_t rules) const {
    for (std::size_t rule = 0; rule < rules; ++rule) {
      const auto& holds = static_cast<const arrow::BooleanArray&>(*evaluated.values[rule]);
      if (holds.IsValid(row) && holds.Value(row)) continue;
      return Rejection{row, Failure::invalid, reasons_[rule].fill(*batch.columns, row)};
    }
    return std::nullopt;
  }

  sql::Evaluator evaluator_;
  std::vector<RowText> reasons_;
  Sieve sieve_;
};

}  // namespace

Transform plan_validate(const Shape& input, const std::vector<ValidationRule>& rules) {
  if (rules.empty()) throw PipelineError("`rules` is empty. Give it at least one check.", "rules");
  std::vector<std::string> texts;
  std::vector<RowText> reasons;
  for (const ValidationRule& rule : rules) {
    texts.push_back(rule.check);
    if (rule.reason.empty()) {
      reasons.emplace_back(message("`{}` is not true", sql::excerpt(rule.check)));
    } else if (rule.reason_is_constant) {
      reasons.emplace_back(rule.reason);
    } else {
      reasons.emplace_back(rule.reason, *input.schema);
    }
  }
  const sql::Expressions checks(input.schema, texts);
  checks.require_conditions("a check");
  const Sieve sieve(input);
  return stateless<Validator>({{"", sieve.output(input)}}, checks, reasons, sieve);
}

}  // namespace millrace
