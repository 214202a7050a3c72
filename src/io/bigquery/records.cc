#include "io/bigquery/records.h"

#include <ranges>

#include "base/text.h"
#include "data/json_text.h"

namespace millrace::bigquery {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kRunLabel = "millrace_truncated_by";
/// A statement may be 1 MB long.
constexpr int kInputsInStatement = 200;

/// GoogleSQL's escapes include JSON's.
std::string literal(std::string_view text) {
  std::string quoted;
  write_json_string(text, quoted);
  return quoted;
}

}  // namespace

Records::Records(TableApi& api, TableId table)
    : api_(&api),
      table_(std::move(table)),
      inputs_{table_.project, table_.dataset, "millrace_inputs"} {}

bool Records::table_has_rows() {
  return !api_->query(table_.project, message("SELECT 1 FROM {} LIMIT 1", table_.sql())).empty();
}

std::vector<TakenInput> Records::inputs() {
  if (!api_->find(inputs_)) return {};
  const std::string query = message(
      "SELECT DISTINCT run_id, name, size, fingerprint FROM {} WHERE table_name = {} ORDER BY name",
      inputs_.sql(), literal(table_.table));
  std::vector<TakenInput> inputs;
  for (const auto& row : api_->query(table_.project, query)) {
    inputs.push_back({row[0], row[1], std::stoll(row[2]), row[3]});
  }
  return inputs;
}

// The label keeps a second sink of the same run from wiping out the first one's rows.
void Records::truncate_once(const std::string& run_id) {
  auto labels = api_->find(table_).value_or(Table{}).labels;
  if (std::exchange(labels[kRunLabel], run_id) == run_id) return;
  api_->query(table_.project, "TRUNCATE TABLE " + table_.sql());
  api_->set_labels(table_, labels);
}

void Records::begin_run(const SinkContext& run, bool truncates) {
  if (truncates) truncate_once(run.run_id);
  const std::vector<TakenInput> taken = inputs_taken_by(run);
  if (run.dead_letters || (taken.empty() && !truncates)) return;

  if (!api_->find(inputs_)) {
    if (taken.empty()) return;
    api_->create(inputs_, {.columns = {{"table_name", "STRING"},
                                       {"run_id", "STRING"},
                                       {"name", "STRING"},
                                       {"size", "INT64"},
                                       {"fingerprint", "STRING"},
                                       {"format", "INT64"}}});
  } else if (truncates || !table_has_rows()) {
    api_->query(table_.project, message("DELETE FROM {} WHERE table_name = {} AND run_id != {}",
                                        inputs_.sql(), literal(table_.table), literal(run.run_id)));
  }
  for (const auto some : taken | std::views::chunk(kInputsInStatement)) {
    std::vector<std::string> rows;
    for (const TakenInput& input : some) {
      rows.push_back(message("({}, {}, {}, {}, {}, {})", literal(table_.table),
                             literal(input.run_id), literal(input.name), input.size,
                             literal(input.fingerprint), kFormatVersion));
    }
    api_->query(table_.project, message("INSERT INTO {} VALUES {}", inputs_.sql(), join(rows)));
  }
}

}  // namespace millrace::bigquery
