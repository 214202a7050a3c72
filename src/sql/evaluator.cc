#include <algorithm>
#include <map>
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/bitmap_ops.h>

#include "base/text.h"
#include "host/status.h"
#include "sql/batch_table.h"
#include "sql/expression_plan.h"
#include "sql/guard.h"
#include "sql/sandbox.h"
#include "sql/spread.h"

namespace millrace::sql {
namespace {

ArrayPtr follow_path(const Expressions::Plan::Expression& expression,
                     const arrow::RecordBatch& columns) {
  ArrayPtr field = must(arrow::FieldPath(expression.path).GetFlattened(columns));
  if (!expression.is_null) return field;
  const std::int64_t rows = field->length();
  if (field->null_count() == 0) {
    return must(arrow::MakeArrayFromScalar(arrow::BooleanScalar(!*expression.is_null), rows));
  }
  const auto valid = must(arrow::internal::CopyBitmap(
      arrow::default_memory_pool(), field->null_bitmap_data(), field->offset(), rows));
  if (*expression.is_null) {
    for (std::uint8_t& bits : valid->mutable_span_as<std::uint8_t>()) bits = ~bits;
  }
  return std::make_shared<arrow::BooleanArray>(rows, valid);
}

}  // namespace

/// Computes all the expressions with one prepared statement. The commonest failures are reported
/// as it runs. Any other makes it throw, and only then are the rows at fault searched for.
class Evaluator::Query {
 public:
  explicit Query(const Expressions::Plan& plan)
      : plan_(plan),
        table_(plan.table, [this] { return std::exchange(next_, std::nullopt); }),
        sandbox_(connect_to_sandbox()) {}

  void evaluate(const Batch& batch, Evaluated& evaluated) {
    const Batch input{.columns = visible_columns(*batch.columns), .selection = batch.selection};
    reports().clear();
    if (const auto all = run(plan_.computed, input)) {
      for (int column = 0; const int number : plan_.computed) {
        evaluated.values[number] =
            spread((*all)->column(column++), input.rows(), input.columns->num_rows());
      }
    } else {
      for (const int number : plan_.computed) evaluated.values[number] = search(number, input);
    }
    collect_failures(evaluated);
  }

 private:
  ColumnsPtr visible_columns(const arrow::RecordBatch& columns) {
    if (std::ssize(row_ids_) < columns.num_rows()) {
      row_ids_.resize(columns.num_rows());
      std::ranges::iota(row_ids_, 0);
    }
    arrow::ArrayDataVector visible;
    for (const int column : plan_.visible) visible.push_back(columns.column_data(column));
    visible.push_back(arrow::ArrayData::Make(arrow::int64(), columns.num_rows(),
                                             {nullptr, arrow::Buffer::Wrap(row_ids_)}));
    return arrow::RecordBatch::Make(plan_.table, columns.num_rows(), std::move(visible));
  }

  Statement& statement(const std::vector<int>& numbers) {
    if (const auto known = statements_.find(numbers); known != statements_.end()) {
      return known->second;
    }
    std::vector<std::string> items;
    items.reserve(numbers.size());
    for (const int number : numbers) {
      items.push_back(message("{} AS \"millrace {}\"", plan_.expressions[number].sql, number));
    }
    const std::string query = message("SELECT {} FROM {}", join(items), table_.sql());
    return statements_.emplace(numbers, sandbox_.prepare(query)).first->second;
  }

  /// A value for each selected row, or why there are none.
  std::expected<ColumnsPtr, std::string> run(const std::vector<int>& numbers, Batch input) {
    Statement& prepared = statement(numbers);
    next_ = std::move(input);
    return try_query(prepared);
  }

  /// Computes one expression in runs of rows that shrink when they fail and grow when they do not.
  ArrayPtr search(int number, const Batch& input) {
    arrow::ArrayVector pieces{must(arrow::MakeEmptyArray(plan_.expressions[number].type))};
    Rows computed;
    std::span<const RowId> left = input.rows();
    std::size_t stride = left.size();
    while (!left.empty()) {
      const auto rows = left.first(std::min(stride, left.size()));
      const auto values = run({number}, input.select(Rows(std::from_range, rows)));
      stride = values ? rows.size() * 2 : std::max<std::size_t>(rows.size() / 4, 1);
      if (values) {
        pieces.push_back((*values)->column(0));
        computed.append_range(rows);
      } else if (rows.size() == 1) {
        reports().emplace_back(rows[0], number, values.error());
      } else {
        continue;
      }
      left = left.subspan(rows.size());
    }
    return spread(must(arrow::Concatenate(pieces)), computed, input.columns->num_rows());
  }

  void collect_failures(Evaluated& evaluated) const {
    std::ranges::stable_sort(reports(), {}, [](const Report& report) {
      return std::pair(report.row, report.expression);
    });
    std::map<int, std::string> endings;
    for (Report& report : reports()) {
      if (!evaluated.failures.empty() && evaluated.failures.back().row == report.row) continue;
      std::string& ending = endings[report.expression];
      if (ending.empty()) {
        ending = message(" in `{}`", excerpt(plan_.expressions[report.expression].text));
      }
      evaluated.failures.push_back({report.row, Failure::error, std::move(report.reason) + ending});
      evaluated.failed_expressions.push_back(report.expression);
    }
  }

  const Expressions::Plan& plan_;
  std::vector<std::int64_t> row_ids_;
  std::optional<Batch> next_;
  BatchTable table_;
  Connection sandbox_;
  std::map<std::vector<int>, Statement> statements_;
};

Evaluator::Evaluator(const Expressions& expressions) : plan_(expressions.plan_) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Evaluated Evaluator::evaluate(const Batch& batch) {
  if (plan_->foreign) return plan_->foreign(batch);
  Evaluated evaluated;
  for (const auto& expression : plan_->expressions) {
    evaluated.values.push_back(expression.path.empty() ? nullptr
                                                       : follow_path(expression, *batch.columns));
  }
  if (!plan_->computed.empty()) {
    if (!query_) query_ = std::make_unique<Query>(*plan_);
    query_->evaluate(batch, evaluated);
  }
  return evaluated;
}

}  // namespace millrace::sql
