#include "sql/parse_tree.h"

#include "base/text.h"
#include "base/units.h"
#include "sql/quote.h"

namespace millrace::sql {
namespace {

constexpr std::int64_t kLongestText = 256 * kKiB;

void substitute(Node& node, const std::map<std::string, Node>& parts) {
  if (is(node, "PARAMETER")) {
    node = parts.at(node["identifier"]);
    node["alias"] = "";
  } else {
    for_each_child(node, [&](Node& child) { substitute(child, parts); });
  }
}

}  // namespace

bool holds(const Node& expression, const char* name) {
  bool found = is(expression, name);
  for_each_child(expression, [&](const Node& child) { found = found || holds(child, name); });
  return found;
}

Node Parser::parse_query(const std::string& query) {
  if (std::ssize(query) > kLongestText) {
    throw Error(message("it is longer than {}.", format_size(kLongestText)));
  }
  if (query.contains('\0')) throw Error("it holds a NUL character.");
  Node parsed = Node::parse(call("json_serialize_sql", query), nullptr, false);
  if (parsed.is_discarded()) throw Error("it holds a number that is out of range.");
  if (parsed["error_type"] == "parser") throw Error(parsed["error_message"]);
  if (parsed["error"] == true) throw Error("it holds a statement other than SELECT.");
  if (parsed["statements"].size() != 1) throw Error("it must be exactly one query.");
  return std::move(parsed["statements"][0]["node"]);
}

Node Parser::parse(const std::string& expression) {
  Node query = parse_query("SELECT " + expression);
  const Node selected = std::exchange(query["select_list"], Node::array());
  if (selected.size() != 1 || !selected[0]["alias"].get<std::string>().empty() ||
      query != bare_select()) {
    throw Error("it is more than one expression");
  }
  return selected[0];
}

std::string Parser::print(Node expression) {
  keep_doubles(expression);
  expression["alias"] = "";
  Node select = bare_select();
  select["select_list"].push_back(std::move(expression));
  Node query{{"error", false}};
  query["statements"][0]["node"] = std::move(select);
  return call("json_deserialize_sql", query.dump()).substr(std::string_view("SELECT ").size());
}

Node Parser::fill(const std::string& pattern, const std::map<std::string, Node>& parts) {
  auto [known, is_new] = patterns_.try_emplace(pattern);
  if (is_new) known->second = parse(pattern);
  Node filled = known->second;
  substitute(filled, parts);
  return filled;
}

const Node& Parser::bare_select() {
  static const Node select = [this] {
    Node node = parse_query("SELECT 1");
    node["select_list"].clear();
    return node;
  }();
  return select;
}

std::string Parser::call(const char* function, const std::string& argument) {
  const auto answer =
      sandbox_.run(message("SELECT {}({})", function, quote_text(argument))).texts();
  return answer[0][0].value_or("");
}

// DuckDB prints 1e3 as 1000.0, which it would read back as a DECIMAL.
void Parser::keep_doubles(Node& node) {
  if (is(node, "CONSTANT") && node["value"]["type"]["id"] == "DOUBLE") {
    const Node alias = node["alias"];
    node = fill(message("'{}'::DOUBLE", node["value"]["value"].dump()));
    node["alias"] = alias;
  } else {
    for_each_child(node, [&](Node& child) { keep_doubles(child); });
  }
}

}  // namespace millrace::sql
