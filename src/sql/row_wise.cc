#include "sql/row_wise.h"

#include <map>
#include <set>

#include <arrow/type.h>

#include "base/text.h"
#include "sql/parse_tree.h"
#include "sql/quote.h"

namespace millrace::sql {
namespace {

/// SQL ignores the case of names.
std::string folded(const Node& name) { return to_lower(name.get<std::string>()); }

bool is_plain_table(const Node& from) {
  return from["type"] == "BASE_TABLE" && from["column_name_alias"].empty() &&
         from["sample"].is_null();
}

bool is_plain_star(const Node& item) {
  return is(item, "STAR") && item["columns"] == false &&
         item.value("qualified_exclude_list", Node()).empty();
}

/// Rewrites a query's expressions so that each stands alone.
class Splitter {
 public:
  Splitter(Parser& parser, const Node& from, const arrow::Schema& input)
      : parser_(parser), table_(folded(from["alias"])), fields_(input.field_names()) {
    if (table_.empty()) table_ = folded(from["table_name"]);
    for (const std::string& name : fields_) columns_.insert(to_lower(name));
  }

  void add_item(const Node& item, std::vector<std::string>& out) {
    if (is_plain_star(item) &&
        (folded(item["relation_name"]).empty() || folded(item["relation_name"]) == table_)) {
      expand_star(item, out);
      return;
    }
    Node alone = standing_alone(item);
    out.push_back(parser_.print(alone));
    aliases_.emplace(folded(item["alias"]), std::move(alone));
  }

  std::string print(const Node& expression) { return parser_.print(standing_alone(expression)); }

 private:
  void expand_star(const Node& star, std::vector<std::string>& out) {
    std::set<std::string> excluded;
    for (const Node& name : star["exclude_list"]) excluded.insert(folded(name));
    std::map<std::string, std::string> replaced;
    for (const Node& entry : star["replace_list"]) {
      replaced[folded(entry["key"])] = print(entry["value"]);
    }
    for (const std::string& name : fields_) {
      if (excluded.contains(to_lower(name))) continue;
      const auto replacement = replaced.find(to_lower(name));
      out.push_back(replacement == replaced.end() ? quote_name(name) : replacement->second);
    }
  }

  /// Without the table's name before its fields, and with earlier items in place of their aliases.
  Node standing_alone(Node node, bool in_lambda = false) const {
    if (!is(node, "COLUMN_REF")) {
      in_lambda = in_lambda || is(node, "LAMBDA");
      for_each_child(node, [&](Node& child) { child = standing_alone(child, in_lambda); });
      return node;
    }
    Node& names = node["column_names"];
    const std::string first = folded(names[0]);
    if (names.size() > 1 && first == table_) {
      names.erase(0);
    } else if (names.size() == 1 && !in_lambda && !columns_.contains(first) &&
               aliases_.contains(first)) {
      Node earlier = aliases_.at(first);
      earlier["alias"] = node["alias"];
      return earlier;
    }
    return node;
  }

  Parser& parser_;
  std::string table_;
  std::vector<std::string> fields_;
  std::set<std::string> columns_;
  std::map<std::string, Node> aliases_;
};

}  // namespace

std::optional<RowWise> take_apart(Connection& sandbox, const std::string& query,
                                  const arrow::Schema& input) {
  Parser parser(sandbox);
  const Node select = parser.parse_query(query);
  Node other_clauses = select;
  for (const char* clause : {"select_list", "from_table", "where_clause"}) {
    other_clauses[clause] = parser.bare_select()[clause];
  }
  if (other_clauses != parser.bare_select() || !is_plain_table(select["from_table"])) {
    return std::nullopt;
  }

  Splitter splitter(parser, select["from_table"], input);
  RowWise parts;
  for (const Node& item : select["select_list"]) splitter.add_item(item, parts.fields);
  if (const Node& where = select["where_clause"]; !where.is_null()) {
    parts.where = splitter.print(where);
  }
  return parts;
}

}  // namespace millrace::sql
