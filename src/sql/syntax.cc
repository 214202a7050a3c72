#include "sql/syntax.h"

#include <algorithm>
#include <array>
#include <map>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "sql/quote.h"

namespace millrace::sql {
namespace {

/// DuckDB's parse tree, as its json_serialize_sql() gives it.
using Node = nlohmann::json;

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

bool is_expression(const Node& node) { return node.is_object() && node.contains("class"); }
bool is(const Node& node, const char* name) { return node["class"] == name; }

bool calls(const Node& node, std::initializer_list<const char*> names) {
  return is(node, "FUNCTION") && std::ranges::contains(names, node["function_name"]);
}

/// Calls `visit` with each expression directly inside `node`.
template <class Json>
void for_each_child(Json& node, const auto& visit) {
  for (Json& member : node) {
    if (is_expression(member)) {
      visit(member);
    } else if (member.is_structured() && !member.contains("type_info")) {
      for_each_child(member, visit);
    }
  }
}

bool holds(const Node& node, const char* name) {
  bool found = is(node, name);
  for_each_child(node, [&](const Node& child) { found = found || holds(child, name); });
  return found;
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

/// Goes between SQL and trees with DuckDB's own parser and printer.
class Parser {
 public:
  explicit Parser(Connection& sandbox) : sandbox_(sandbox) {}

  Node parse(const std::string& expression) {
    Node query = parse_select(expression);
    if (query["error"] == true) {
      const bool is_syntax = query["error_type"] == "parser";
      throw Error(is_syntax ? query["error_message"] : "it holds a statement");
    }
    Node& items = query["statements"][0]["node"]["select_list"];
    const Node selected = std::exchange(items, Node::array());
    if (selected.size() != 1 || !selected[0]["alias"].get<std::string>().empty() ||
        query["statements"].size() != 1 || query["statements"][0]["node"] != bare_select()) {
      throw Error("it is more than one expression");
    }
    return selected[0];
  }

  std::string print(Node expression) {
    keep_doubles(expression);
    Node select = bare_select();
    select["select_list"].push_back(std::move(expression));
    Node query{{"error", false}};
    query["statements"][0]["node"] = std::move(select);
    return call("json_deserialize_sql", query.dump()).substr(std::string_view("SELECT ").size());
  }

  /// Parses `pattern`, with a tree in place of each `$name`.
  Node fill(const std::string& pattern, const std::map<std::string, Node>& parts = {}) {
    auto [known, is_new] = patterns_.try_emplace(pattern);
    if (is_new) known->second = parse(pattern);
    Node filled = known->second;
    substitute(filled, parts);
    return filled;
  }

 private:
  std::string call(const char* function, const std::string& argument) {
    return *sandbox_.run(message("SELECT {}({})", function, quote_text(argument))).texts()[0][0];
  }

  Node parse_select(const std::string& list) {
    Node query = Node::parse(call("json_serialize_sql", "SELECT " + list), nullptr, false);
    if (query.is_discarded()) throw Error("it holds a number that is out of range");
    return query;
  }

  const Node& bare_select() {
    static const Node select = [this] {
      Node node = parse_select("1")["statements"][0]["node"];
      node["select_list"].clear();
      return node;
    }();
    return select;
  }

  static void substitute(Node& node, const std::map<std::string, Node>& parts) {
    if (is(node, "PARAMETER")) {
      node = parts.at(node["identifier"]);
      node["alias"] = "";
    } else {
      for_each_child(node, [&](Node& child) { substitute(child, parts); });
    }
  }

  /// DuckDB prints 1e3 as 1000.0, which it would read back as a DECIMAL.
  void keep_doubles(Node& node) {
    if (is(node, "CONSTANT") && node["value"]["type"]["id"] == "DOUBLE") {
      const Node alias = node["alias"];
      node = fill(message("'{}'::DOUBLE", node["value"]["value"].dump()));
      node["alias"] = alias;
    } else {
      for_each_child(node, [&](Node& child) { keep_doubles(child); });
    }
  }

  Connection& sandbox_;
  std::map<std::string, Node> patterns_;
};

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

bool needs_quotes(Connection& sandbox, const std::string& name) {
  try {
    return !is(Parser(sandbox).parse(name), "COLUMN_REF");
  } catch (const Error&) {
    return true;
  }
}

}  // namespace millrace::sql
