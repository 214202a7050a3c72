#pragma once

#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include "sql/database.h"

namespace millrace::sql {

/// A part of DuckDB's parse tree, as its json_serialize_sql() gives it.
using Node = nlohmann::json;

/// Whether an expression is of that class: "CAST", "COLUMN_REF".
inline bool is(const Node& expression, const char* name) { return expression["class"] == name; }

/// Calls `visit` with each expression directly inside `node`.
template <class Json>
void for_each_child(Json& node, const auto& visit) {
  for (Json& member : node) {
    if (member.is_object() && member.contains("class")) {
      visit(member);
    } else if (member.is_structured() && !member.contains("type_info")) {
      for_each_child(member, visit);
    }
  }
}

/// Whether an expression, or any inside it, is of that class.
bool holds(const Node& expression, const char* name);

/// Goes between SQL and trees with DuckDB's own parser and printer. Bad syntax throws Error.
class Parser {
 public:
  explicit Parser(Connection& sandbox) : sandbox_(sandbox) {}

  /// Takes exactly one SELECT statement.
  Node parse_query(const std::string& query);
  /// Takes exactly one expression.
  Node parse(const std::string& expression);
  std::string print(Node expression);

  /// Parses `pattern`, with a tree in place of each `$name`.
  Node fill(const std::string& pattern, const std::map<std::string, Node>& parts = {});

  /// A query with no clause at all.
  const Node& bare_select();

 private:
  std::string call(const char* function, const std::string& argument);
  void keep_doubles(Node& node);

  Connection& sandbox_;
  std::map<std::string, Node> patterns_;
};

}  // namespace millrace::sql
