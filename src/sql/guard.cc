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

bool can_fail(const Node& node) { return holds(node, "FUNCTION") || holds(node, "CAST"); }

/// Whether it gives the same value twice, and has no AND or OR that would double it again.
bool is_repeatable(const Node& node) {
  if (is(node, "CONJUNCTION") && can_fail(node)) return false;
  bool repeatable = !calls(node, {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"});
  for_each_child(node, [&](const Node& child) { repeatable = repeatable && is_repeatable(child); });
  return repeatable;
}

/// Makes an expression report its failures. Each operation that can fail becomes its twin that
/// gives NULL instead, inside a COALESCE whose second half looks at why. DuckDB computes that half
/// only for the rows that are NULL.
class Guard {
 public:
  /// A quiet copy computes a value again. It reports nothing, so copies do not multiply with depth.
  enum class Mode : std::uint8_t { reporting, quiet };

  Guard(Parser& parser, int number) : parser_(parser), number_(number) {}

  Node rewrite(const Node& original, Mode mode) {
    // TRY asks for NULL in place of any failure.
    if (original["type"] == "OPERATOR_TRY") return original;
    Node node = original;
    if (is(node, "CONJUNCTION")) {
      node = stopping_early(original, mode);
    } else {
      become_twin(node);
      for_each_child(node, [&](Node& child) { child = rewrite(child, mode); });
      const Node why = mode == Mode::reporting ? reason(original) : Node();
      if (!why.is_null()) node = reporting(node, why);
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

  Node reporting(const Node& node, const Node& why) {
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

  Node quiet(const Node& node) { return rewrite(node, Mode::quiet); }

  /// `a AND b` as `CASE WHEN NOT a THEN false ELSE a AND b END`, if `b` can fail.
  Node stopping_early(Node conjunction, Mode mode) {
    const bool is_and = conjunction["type"] == "CONJUNCTION_AND";
    conjunction["alias"] = "";
    const Node operands = std::exchange(conjunction["children"], Node::array());
    std::size_t guards = operands.size() - 1;
    while (guards > 0 && !can_fail(operands[guards])) --guards;

    Node choice = parser_.fill("CASE WHEN true THEN true END");
    choice["case_checks"].clear();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Node operand = rewrite(operands[i], mode);
      if (i < guards && !is_repeatable(operands[i])) {
        Node rest = conjunction;
        rest["children"] = Node(operands.begin() + static_cast<int>(i), operands.end());
        conjunction["children"].push_back(computing_first_once(operand, std::move(rest), mode));
        break;
      }
      if (i < guards) {
        const char* stop =
            is_and ? "CASE WHEN NOT $x THEN false END" : "CASE WHEN $x THEN true END";
        choice["case_checks"].push_back(parser_.fill(stop, {{"x", operand}})["case_checks"][0]);
        operand = quiet(operands[i]);
      }
      conjunction["children"].push_back(std::move(operand));
    }
    if (choice["case_checks"].empty()) return conjunction;
    choice["else_expr"] = std::move(conjunction);
    return choice;
  }

  /// A lambda is the only way for an expression to give a value a name.
  Node computing_first_once(const Node& first, Node conjunction, Mode mode) {
    conjunction["children"][0] = parser_.fill("millrace_operand");
    return parser_.fill(
        "list_transform([$first], lambda millrace_operand: $whole)[1]",
        {{"first", first}, {"whole", stopping_early(std::move(conjunction), mode)}});
  }

  Parser& parser_;
  int number_;
};

}  // namespace

std::string guard_expression(Connection& sandbox, const std::string& text, int number) {
  Parser parser(sandbox);
  const Node written = parser.parse(text);
  check_row_wise(written);
  Node guarded = Guard(parser, number).rewrite(written, Guard::Mode::reporting);
  // The line break ends any comment.
  return message("({}\n)", guarded == written ? text : parser.print(guarded));
}

}  // namespace millrace::sql
