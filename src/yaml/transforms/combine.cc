#include "operators/grouping/combine.h"

#include <array>
#include <iomanip>
#include <limits>
#include <sstream>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "operators/rows/map_to_fields.h"
#include "operators/rows/preceded.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/expressions.h"

namespace millrace {
namespace {

/// One of Beam's own Python classes, by its full name.
CombineFn function_of_class(const std::string& name, const Config& place) {
  constexpr auto kClasses =
      std::to_array<std::pair<std::string_view, CombineFn>>({{"Count", CombineFn::count},
                                                             {"Mean", CombineFn::mean},
                                                             {"Top", CombineFn::top},
                                                             {"ToList", CombineFn::collect},
                                                             {"ConcatList", CombineFn::concat}});
  for (const auto& [stem, fn] : kClasses) {
    if (name == message("apache_beam.transforms.combiners.{}CombineFn", stem)) return fn;
  }
  place.fail(
      "Millrace lacks Beam's combiners in Python. Collect the values with `group`, and reduce each "
      "list with MapToFields.");
}

CombineFn function_named(const std::string& name, const Config& place) {
  if (name.contains('.')) return function_of_class(name, place);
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
  const std::string text = config.has_variables() ? config.text() : config.sql();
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
    fn["config"].allow_keys({"n", "reverse"});
    if (const Config reverse = fn["config"]["reverse"]) {
      if (aggregation.fn != CombineFn::top) reverse.fail("only `top` can be reversed.");
      if (reverse.flag()) aggregation.fn = CombineFn::bottom;
    }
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

/// With a `language`, a `value` that names no field is an expression.
bool is_computed(const Config& aggregation, Language language, const Shape& input) {
  if (!aggregation.is_map() || (language != Language::sql && language != Language::python))
    return false;
  const Config value = aggregation["value"];
  return value.is_map() ||
         (value && value.text() != "*" && input.schema->GetFieldIndex(value.text()) < 0);
}

Transform build_combine(const StepSpec& step) {
  const Language language = language_of(step.config);
  std::vector<Config::Entry> aggregations = step.config["combine"].entries();
  MapToFields values{.append = true};
  std::vector<Config> expressions;
  for (auto& [name, aggregation, place] : aggregations) {
    if (!is_computed(aggregation, language, step.input())) continue;
    expressions.push_back(aggregation["value"]);
    values.fields.push_back("the value of " + name);
    aggregation = aggregation.with("value", Config::of_text(values.fields.back(), "`value`"));
  }
  const auto combine = [&](const Shape& input) {
    CombineOptions options{.step = step.name, .group_by = step.config["group_by"].texts()};
    for (const Config::Entry& entry : aggregations) {
      options.aggregations.push_back(
          parse_aggregation(entry.key, entry.value, language == Language::sql, input));
    }
    return plan_combine(input, options);
  };
  if (expressions.empty()) return combine(step.input());
  const Transform compute =
      plan_map_to_fields(step.input(), expressions_of(step, expressions), values);
  return preceded_by(compute, combine(compute.outputs.front().shape));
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
                   {"language", Option::Type::text,
                    "With `sql` or `python`, a `value` can be an expression. With `sql`, `count` "
                    "skips rows whose value is NULL."},
                   dependencies_option()},
       .build = build_combine});
}

}  // namespace millrace
