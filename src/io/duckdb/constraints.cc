#include "io/duckdb/constraints.h"

#include "io/tables/merge.h"

namespace millrace {
namespace {

constexpr const char* kOffered = "temp.main.__millrace_offered";

// Uniqueness comes last, so that a row which is refused anyway keeps no other out.
constexpr const char* kRulesOfTable = R"(
  WITH rules AS (
    SELECT database_name, schema_name, table_name,
      replace(constraint_type, 'PRIMARY KEY', 'UNIQUE') AS kind,
      if(kind = 'NOT NULL', 'NOT NULL on ' || constraint_column_names[1], constraint_text) AS name,
      if(kind = 'CHECK', [expression],
         ['"' || replace(part, '"', '""') || '"' FOR part IN constraint_column_names]) AS parts,
      referenced_table AS parent,
      ['"' || replace(part, '"', '""') || '"' FOR part IN referenced_column_names] AS parent_parts
    FROM duckdb_constraints()
    UNION ALL
    SELECT database_name, schema_name, table_name, 'UNIQUE', 'the unique index ' || index_name,
      expressions::VARCHAR[], NULL, NULL
    FROM duckdb_indexes() WHERE is_unique)
  SELECT kind, name, array_to_string(parts, ', '),
    array_to_string(parts, ' IS NULL OR ') || ' IS NULL', parent, array_to_string(parent_parts, ', ')
  FROM rules
  WHERE database_name = current_database() AND lower(schema_name) = lower($1)
    AND lower(table_name) = lower($2)
  ORDER BY kind = 'UNIQUE', name)";

}  // namespace

Constraints::Constraints(sql::Connection& connection, const Bookkeeping& books,
                         const TableName& table)
    : connection_(&connection), table_(books.sql(table)) {
  for (auto& row : connection.prepare(kRulesOfTable).run({table.schema, table.name}).texts()) {
    const auto text = [&](int column) { return row[column].value_or(""); };
    rules_.push_back(
        {text(0), text(1), text(2), text(3), books.sql({table.schema, text(4)}), text(5)});
  }
}

std::vector<Constraints::Violation> Constraints::violations(const std::string& rows,
                                                            const std::vector<std::string>& key) {
  connection_->run(message("CREATE OR REPLACE TEMPORARY TABLE {} AS FROM {} WHERE NOT {}", kOffered,
                           rows, kRetractsColumn));
  const std::string owner = key.empty() ? "" : message("row({})", for_each_name(key, "#"));
  std::vector<Violation> found;
  for (const Rule& rule : rules_) {
    const std::string culprits =
        message("FROM {} WHERE {} IN ({})", kOffered, kPlaceColumn, offenders(rule, owner));
    // RETURNING leaves out the rows that the same transaction has made.
    for (const auto& row :
         connection_->run(message("SELECT {} {}", kPlaceColumn, culprits)).texts()) {
      found.push_back({std::stoll(*row[0]), "the row breaks " + rule.name});
    }
    connection_->run("DELETE " + culprits);
  }
  return found;
}

std::string Constraints::offenders(const Rule& rule, const std::string& owner) const {
  const auto where = [&](const std::string& condition) {
    return message("SELECT {} FROM {} WHERE {}", kPlaceColumn, kOffered, condition);
  };
  if (rule.kind == "NOT NULL") return where(rule.subject_has_null);
  if (rule.kind == "CHECK") {
    return where(message("try(({})::BOOLEAN IS NOT FALSE) IS NOT TRUE", rule.subject));
  }
  const std::string offered = message(
      "(SELECT {} AS place, row({}) AS value, {} AS owner FROM {} WHERE NOT ({})) AS offered",
      kPlaceColumn, rule.subject, owner.empty() ? kPlaceColumn : owner, kOffered,
      rule.subject_has_null);
  if (rule.kind == "FOREIGN KEY") {
    return message("SELECT place FROM {} ANTI JOIN (SELECT row({}) AS value FROM {}) USING (value)",
                   offered, rule.parent_columns, rule.parent);
  }
  const std::string stored =
      message("(SELECT -1 AS place, row({}) AS value, {} AS owner FROM {}) AS stored", rule.subject,
              owner.empty() ? "-1" : owner, table_);
  // A value belongs to the first row that has it, and the stored rows come first.
  return message(
      "SELECT place FROM (FROM {} UNION ALL FROM {} SEMI JOIN {} USING (value)) QUALIFY owner IS "
      "DISTINCT FROM first(owner) OVER (PARTITION BY value ORDER BY place)",
      offered, stored, offered);
}

}  // namespace millrace
