#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/batch.h"
#include "data/dead_letters.h"

namespace millrace::sql {

struct Evaluated {
  /// A column for each expression, indexed by row like the batch's own. What it holds for a row
  /// that was not selected, or on which that expression failed, means nothing.
  std::vector<ArrayPtr> values;
  /// The rows on which an expression failed, ascending, each once.
  std::vector<Rejection> failures;
  /// For each failure, the first of the expressions that failed on the row.
  std::vector<int> failed_expressions;
};

/// An expression as a message quotes it: on one line, and cut short if it is long.
std::string excerpt(std::string_view text);

/// Row-wise expressions in DuckDB's SQL, checked against a schema. Copies share one plan.
///
/// An expression that only names a field, or a path into a record, never reaches DuckDB.
class Expressions {
 public:
  /// Throws PipelineError, whose culprit is the expression at fault.
  Expressions(const SchemaPtr& input, const std::vector<std::string>& texts);

  /// Expressions in another language, which brings its own way to compute them.
  struct Foreign {
    std::vector<std::string> texts;
    std::vector<TypePtr> types;
    /// All threads call it at once.
    std::function<Evaluated(const Batch&)> evaluate;
  };
  explicit Expressions(Foreign foreign);

  const std::string& text(std::size_t index) const;
  const TypePtr& type(std::size_t index) const;
  /// Throws PipelineError unless each gives true or false. `role` opens the message: "a check".
  void require_conditions(std::string_view role) const;

  struct Plan;

 private:
  friend class Evaluator;
  std::shared_ptr<const Plan> plan_;
};

/// Computes Expressions over whole batches. Each thread needs its own.
class Evaluator {
 public:
  explicit Evaluator(const Expressions& expressions);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  /// Looks only at the selected rows. Division by zero, a failed cast or any other error fails
  /// that row alone.
  Evaluated evaluate(const Batch& batch);

 private:
  class Query;
  std::shared_ptr<const Expressions::Plan> plan_;
  std::unique_ptr<Query> query_;
};

}  // namespace millrace::sql
