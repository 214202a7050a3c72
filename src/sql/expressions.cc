#include "sql/expressions.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include <arrow/type.h>

#include "base/text.h"
#include "sql/batch_table.h"
#include "sql/diagnosis.h"
#include "sql/expression_plan.h"
#include "sql/guard.h"
#include "sql/quote.h"
#include "sql/sandbox.h"

namespace millrace::sql {
namespace {

using Expression = Expressions::Plan::Expression;

/// Follows `text` through the fields, if it is only a field's name or a path with dots.
bool resolve_path(const arrow::FieldVector& fields, std::string_view text, Expression& found) {
  for (const auto& [index, field] : std::views::enumerate(fields)) {
    for (const std::string& spelling : {field->name(), quote_name(field->name())}) {
      if (!text.starts_with(spelling)) continue;
      const std::string_view rest = text.substr(spelling.size());
      if (rest.empty()) {
        found.type = field->type();
      } else if (rest.front() != '.' || kind_of(*field->type()) != Kind::record ||
                 !resolve_path(field->type()->fields(), rest.substr(1), found)) {
        continue;
      }
      found.path.insert(found.path.begin(), static_cast<int>(index));
      return true;
    }
  }
  return false;
}

/// The same for `path IS NULL` and `path IS NOT NULL`, for which DuckDB would copy a whole record.
bool resolve_null_test(const arrow::FieldVector& fields, std::string_view text, Expression& found) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  const bool is_null = to_lower(text).ends_with(" is null");
  const std::string_view test = is_null ? " is null" : " is not null";
  if (!to_lower(text).ends_with(test)) return false;
  if (!resolve_path(fields, text.substr(0, text.size() - test.size()), found)) return false;
  found.type = arrow::boolean();
  found.is_null = is_null;
  return true;
}

/// Types the expressions that DuckDB must compute, and says what is wrong with those it cannot.
class Binder {
 public:
  Binder(SchemaPtr input, Expressions::Plan& plan)
      : input_(std::move(input)),
        table_(choose_columns(plan), BatchTable::supply({})),
        sandbox_(connect_to_sandbox()) {}

  void bind(Expression& expression, int number) {
    const std::string& text = expression.text;
    try {
      expression.sql = guard_expression(sandbox_, text, number);
      // WHERE takes no aggregate and no UNNEST, however well a macro hides them.
      const Statement written = sandbox_.prepare(
          message("SELECT ({}\n) AS value FROM {} WHERE ({}\n) IS NULL", text, table_.sql(), text));
      expression.sql = narrowed(written, 0, expression.sql);
      expression.type =
          sandbox_.prepare(message("SELECT {} AS value FROM {}", expression.sql, table_.sql()))
              .schema()
              ->field(0)
              ->type();
    } catch (const Error& error) {
      refuse(text, explain(error, text));
    } catch (const PipelineError& error) {
      refuse(text, message("{}.", error.what()));
    }
  }

 private:
  [[noreturn]] static void refuse(const std::string& text, const std::string& why) {
    throw PipelineError(message("cannot compute `{}`: {}", excerpt(text), why), text);
  }

  SchemaPtr choose_columns(Expressions::Plan& plan) {
    std::map<std::string, arrow::FieldVector> namesakes;
    for (const auto& field : input_->fields()) namesakes[to_lower(field->name())].push_back(field);
    arrow::FieldVector fields;
    for (const auto& [index, field] : std::views::enumerate(input_->fields())) {
      try {
        require_distinct_names(namesakes[to_lower(field->name())]);
        plan.visible.push_back(static_cast<int>(index));
        fields.push_back(field);
      } catch (const PipelineError& error) {
        hidden_[to_lower(field->name())] = error.what();
      }
    }
    fields.push_back(arrow::field(kRowColumn, arrow::int64()));
    return plan.table = arrow::schema(std::move(fields));
  }

  std::string explain(const Error& error, const std::string& text) {
    if (const auto name = unknown_field(error)) {
      if (const auto hidden = hidden_.find(to_lower(*name)); hidden != hidden_.end()) {
        return hidden->second;
      }
    }
    if (error.summary().contains("cannot contain aggregates")) {
      return "it holds an aggregate, but sees one row at a time. Use a Combine or Sql step.";
    }
    if (error.summary().contains("UNNEST")) return "it gives several rows. Use an Explode step.";
    return diagnose(error, text, input_->field_names(), sandbox_);
  }

  SchemaPtr input_;
  /// Why DuckDB cannot see a column, by its name in lower case.
  std::map<std::string, std::string> hidden_;
  BatchTable table_;
  Connection sandbox_;
};

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 100;
  std::string line;
  for (const char letter : text) {
    const bool is_space = letter == ' ' || letter == '\n' || letter == '\t';
    const bool starts_character = (letter & 0xC0) != 0x80;
    if (line.size() >= kLongest && starts_character) return line + "...";
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : letter;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

Expressions::Expressions(const SchemaPtr& input, const std::vector<std::string>& texts) {
  auto plan = std::make_shared<Plan>();
  std::optional<Binder> binder;
  for (const auto& [number, text] : std::views::enumerate(texts)) {
    Expression& expression = plan->expressions.emplace_back(text);
    if (resolve_path(input->fields(), text, expression)) continue;
    if (resolve_null_test(input->fields(), text, expression)) continue;
    if (!binder) binder.emplace(input, *plan);
    binder->bind(expression, static_cast<int>(number));
    plan->computed.push_back(static_cast<int>(number));
  }
  plan_ = std::move(plan);
}

Expressions::Expressions(Foreign foreign) {
  auto plan = std::make_shared<Plan>();
  for (const auto& [text, type] : std::views::zip(foreign.texts, foreign.types)) {
    plan->expressions.push_back({text, type});
  }
  plan->foreign = std::move(foreign.evaluate);
  plan_ = std::move(plan);
}

const std::string& Expressions::text(std::size_t index) const {
  return plan_->expressions[index].text;
}

const TypePtr& Expressions::type(std::size_t index) const { return plan_->expressions[index].type; }

void Expressions::require_conditions(std::string_view role) const {
  for (const Expression& expression : plan_->expressions) {
    if (kind_of(*expression.type) == Kind::boolean) continue;
    throw PipelineError(
        message("{} must be true or false, but `{}` gives {}. Compare it with a value.", role,
                excerpt(expression.text), type_name(*expression.type)),
        expression.text);
  }
}

}  // namespace millrace::sql
