#include "operators/grouping/combine.h"

#include <iomanip>
#include <limits>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "yaml/catalogue.h"

namespace millrace {
namespace {

CombineFn function_named(const std::string& name, const Config& place) {
  const std::string wanted = to_lower(name);
  if (wanted == "group") return CombineFn::collect;
  if (wanted == "avg") return CombineFn::mean;
  std::vector<std::string> names;
  for (std::uint8_t number = 0; number < std::to_underlying(CombineFn::custom); ++number) {
    const auto fn = static_cast<CombineFn>(number);
    if (names.emplace_back(name_of(fn)) == wanted) return fn;
  }
  place.fail(message("there is no function `{}`. {}", name, did_you_mean(name, names)));
}

/// Beam's SQL form: `sum(runs)`, `count(*)`, `count(DISTINCT "over")`.
Aggregation parse_call(const std::string& name, const Config& config) {
  const std::string text = config.text();
  const std::size_t open = text.find('(');
  Aggregation aggregation{name, function_named(text.substr(0, open), config)};
  std::istringstream argument(text.substr(open + 1, text.size() - open - 2));
  std::vector<std::string> words;
  for (std::string word; argument >> std::quoted(word);) words.push_back(word);
  if (aggregation.fn == CombineFn::count && words.size() == 2 && to_lower(words[0]) == "distinct") {
    aggregation.fn = CombineFn::count_distinct;
    words.erase(words.begin());
  }
  if (words.size() != 1 || !text.ends_with(')')) {
    config.fail(
        "Combine takes one function of one field, as in `sum(runs)`. Compute anything else with "
        "MapToFields, before or after it.");
  }
  if (words[0] != "*") aggregation.value = words[0];
  return aggregation;
}

Aggregation parse_aggregation(const std::string& name, const Config& config, bool is_sql,
                              const Shape& input) {
  if (config.is_map()) config.allow_keys({"value", "fn"});
  const Config fn = config.is_map() ? config["fn"] : config;
  if (!config.is_map() && fn.text().contains('(')) return parse_call(name, fn);

  const Config type = fn.is_map() ? fn["type"] : fn;
  const Config value = config.is_map() ? config["value"] : Config();
  Aggregation aggregation{name, function_named(type.text(), type), value.text_or(name)};
  if (fn.is_map()) {
    fn.allow_keys({"type", "config"});
    fn["config"].allow_keys({"n"});
    if (const Config n = fn["config"]["n"]) {
      aggregation.n = static_cast<int>(n.integer_between(1, std::numeric_limits<int>::max()));
    }
  }
  // Beam's own `count` counts rows whatever their value, and SQL's skips NULLs.
  const bool counts_rows = aggregation.fn == CombineFn::count && (!is_sql || !value);
  if (aggregation.value == "*") {
    aggregation.value.clear();
  } else if (counts_rows) {
    if (value) value.blame([&] { return field_index(*input.schema, value.text()); });
    aggregation.value.clear();
  }
  return aggregation;
}

Transform build_combine(const StepSpec& step) {
  const bool is_sql = to_lower(step.config["language"].text_or("generic")) == "sql";
  CombineOptions options{.step = step.name, .group_by = step.config["group_by"].texts()};
  for (const Config::Entry& entry : step.config["combine"].entries()) {
    options.aggregations.push_back(parse_aggregation(entry.key, entry.value, is_sql, step.input()));
  }
  return plan_combine(step.input(), options);
}

}  // namespace

void add_combine_step(Catalogue& catalogue) {
  catalogue.add(
      {.name = "Combine",
       .summary = "Reduces the rows of each key and window to one.",
       .options = {{"group_by", Option::Type::texts,
                    "The fields of the key. Without any, each window is combined as a whole."},
                   {"combine", Option::Type::map,
                    "Each new field's function: `sum`, `sum(runs)` or `{value: runs, fn: sum}`.",
                    kRequired},
                   {.name = "language",
                    .type = Option::Type::choice,
                    .help = "With `sql`, `count` skips rows whose value is NULL.",
                    .choices = {"generic", "sql"}}},
       .build = build_combine});
}

}  // namespace millrace
