#include "sql/guard.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "sql/parse_tree.h"
#include "sql/quote.h"

namespace millrace::sql {
namespace {

constexpr int kMostNesting = 250;

const std::map<std::string, std::string>& forbidden_classes() {
  static const std::map<std::string, std::string> reasons{
      {"SUBQUERY", "it holds a subquery. Use LookupJoin or Sql to read other rows"},
      {"WINDOW", "it holds a window function, but sees one row at a time. Use a Sql step"},
      {"STAR", "`*` and COLUMNS stand for several fields. Use `append: true` to keep fields"},
      {"PARAMETER", "it holds a parameter. Write a variable as {{ name }}"},
      {"POSITIONAL_REFERENCE", "it refers to a field by position. Use the field's name"},
  };
  return reasons;
}

bool calls(const Node& node, std::initializer_list<const char*> names) {
  return is(node, "FUNCTION") && std::ranges::contains(names, node["function_name"]);
}

void check_row_wise(const Node& node, int depth = 1) {
  if (depth > kMostNesting) {
    throw PipelineError(message("it is nested more than {} deep", kMostNesting));
  }
  const auto forbidden = forbidden_classes().find(node["class"]);
  if (forbidden != forbidden_classes().end()) throw PipelineError(forbidden->second);
  for_each_child(node, [&](const Node& child) { check_row_wise(child, depth + 1); });
}

bool is_division(const Node& node) {
  if (!calls(node, {"/", "//", "%", "divide", "mod", "fdiv", "fmod"})) return false;
  if (node["children"].size() != 2) return false;
  const Node& divisor = node["children"][1];
  if (!is(divisor, "CONSTANT")) return true;
  const Node number = divisor["value"].value("value", Node());
  return !number.is_number() || number == 0;
}

/// A TRY_CAST to a nested type would hide a failure inside it, and no cast to text fails.
bool is_checkable_cast(const Node& node) {
  constexpr std::array kOthers{"LIST", "ARRAY", "STRUCT", "MAP", "UNION", "UNBOUND", "VARCHAR"};
  return is(node, "CAST") && node["try_cast"] == false && holds(node, "COLUMN_REF") &&
         !std::ranges::contains(kOthers, node["cast_type"]["id"]);
}

bool is_strptime(const Node& node) {
  return calls(node, {"strptime"}) && node["children"].size() == 2 && holds(node, "COLUMN_REF");
}

bool is_error_call(const Node& node) {
  return calls(node, {"error"}) && node["children"].size() == 1;
}

/// Makes an expression report its failures. Each operation that can fail becomes its twin that
/// gives NULL instead, inside a COALESCE whose second half looks at why. DuckDB computes that half
/// only for the rows that are NULL.
class Guard {
 public:
  Guard(Parser& parser, int number) : parser_(parser), number_(number) {}

  Node guarded(const Node& original) {
    // TRY asks for NULL in place of any failure.
    if (original["type"] == "OPERATOR_TRY") return original;
    Node node = original;
    if (is(node, "CONJUNCTION")) {
      if (holds(node, "FUNCTION") || holds(node, "CAST")) node = stopping_early(node);
    } else {
      for_each_child(node, [&](Node& child) { child = guarded(child); });
      if (const Node why = reason(original); !why.is_null()) node = reporting(node, why);
    }
    node["alias"] = original["alias"];
    return node;
  }

 private:
  /// An expression for why `node` failed, given that its twin is NULL. It gives NULL if it did not.
  Node reason(const Node& node) {
    if (is_division(node)) {
      return parser_.fill("CASE WHEN $b = 0 AND $a IS NOT NULL THEN 'division by zero' END",
                          {{"a", quiet(node["children"][0])}, {"b", quiet(node["children"][1])}});
    }
    if (is_checkable_cast(node)) {
      Node null_of_type = node;
      null_of_type["child"] = parser_.fill("NULL");
      return parser_.fill(
          "'cannot cast ''' || left(nullif($x::VARCHAR, if(typeof($x) = 'JSON', 'null', NULL)), 80)"
          " || ''' to ' || typeof($type)",
          {{"x", quiet(node["child"])}, {"type", null_of_type}});
    }
    if (is_strptime(node)) {
      return parser_.fill("'''' || left($x, 80) || ''' does not fit the format ' || $f::VARCHAR",
                          {{"x", quiet(node["children"][0])}, {"f", node["children"][1]}});
    }
    if (is_error_call(node))
      return parser_.fill("$x::VARCHAR", {{"x", quiet(node["children"][0])}});
    return nullptr;
  }

  Node reporting(Node node, const Node& why) {
    become_twin(node);
    return parser_.fill(
        message("coalesce($value, CASE WHEN millrace_fail({}, {}, $why) THEN NULL END)",
                quote_name(kRowColumn), number_),
        {{"value", node}, {"why", why}});
  }

  void become_twin(Node& node) {
    if (is_checkable_cast(node)) node["try_cast"] = true;
    if (is_strptime(node)) node["function_name"] = "try_strptime";
    if (is_error_call(node)) node = parser_.fill("NULL");
  }

  /// For computing a value again. It reports nothing, so copies do not multiply with depth.
  Node quiet(Node node) {
    if (node["type"] == "OPERATOR_TRY") return node;
    const Node alias = node["alias"];
    become_twin(node);
    for_each_child(node, [&](Node& child) { child = quiet(child); });
    node["alias"] = alias;
    return node;
  }

  /// `a AND b` as `CASE WHEN NOT a THEN false ELSE a AND b END`.
  Node stopping_early(Node conjunction) {
    const char* pattern = conjunction["type"] == "CONJUNCTION_AND"
                              ? "CASE WHEN NOT $operand THEN false END"
                              : "CASE WHEN $operand THEN true END";
    Node& operands = conjunction["children"];
    Node choice;
    Node checks;
    for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
      choice = parser_.fill(pattern, {{"operand", guarded(operands[i])}});
      checks.push_back(choice["case_checks"][0]);
      operands[i] = quiet(operands[i]);
    }
    operands.back() = guarded(operands.back());
    conjunction["alias"] = "";
    choice["case_checks"] = std::move(checks);
    choice["else_expr"] = std::move(conjunction);
    return choice;
  }

  Parser& parser_;
  int number_;
};

}  // namespace

std::string guard_expression(Connection& sandbox, const std::string& text, int number) {
  Parser parser(sandbox);
  const Node written = parser.parse(text);
  check_row_wise(written);
  Node guarded = Guard(parser, number).guarded(written);
  // The line break ends any comment.
  return message("({}\n)", guarded == written ? text : parser.print(std::move(guarded)));
}

}  // namespace millrace::sql
