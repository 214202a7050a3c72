#include "python/functions.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/json_rows.h"
#include "formats/schema.h"
#include "millrace/errors.h"
#include "python/interpreter.h"
#include "sql/spread.h"

namespace millrace::python {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kModule = "millrace_functions";
constexpr auto kUses = std::to_array<const char*>({"value", "condition", "time"});

// A type goes to and from the runtime as its name, as `[item]`, or as `{field: type}`.

Json shape_of(const arrow::DataType& type);

Json shape_of(const arrow::FieldVector& fields) {
  Json shape = Json::object();
  for (const auto& field : fields) shape[field->name()] = shape_of(*field->type());
  return shape;
}

Json shape_of(const arrow::DataType& type) {
  static const TypePtr any_value = parse_type("JSON");
  if (type.Equals(any_value)) return "JSON";
  if (kind_of(type) == Kind::list) return Json::array({shape_of(*type.field(0)->type())});
  return kind_of(type) == Kind::record ? shape_of(type.fields()) : Json(type_name(type));
}

TypePtr type_of(const Json& shape) {
  if (shape.is_string()) return widened(parse_type(shape.get<std::string>()));
  if (shape.is_array()) return arrow::list(type_of(shape[0]));
  arrow::FieldVector fields;
  for (const auto& [name, member] : shape.items()) {
    fields.push_back(arrow::field(name, type_of(member)));
  }
  return arrow::struct_(fields);
}

/// Sends whole batches to Python, as JSON.
class Caller {
 public:
  explicit Caller(std::vector<Function> functions) : functions_(std::move(functions)) {
    std::set<int> reads;
    Json recipes = Json::array();
    for (const Function& function : functions_) {
      if (function.recipe.empty()) continue;
      reads.insert(function.reads.begin(), function.reads.end());
      answer_.push_back(arrow::field(std::to_string(recipes.size()), function.type));
      recipes.push_back(function.recipe);
    }
    reads_.assign(reads.begin(), reads.end());
    recipes_ = recipes.dump();
  }

  sql::Evaluated operator()(const Batch& batch) const {
    const ColumnsPtr results = answer_.empty() ? nullptr : ask(batch);
    sql::Evaluated evaluated;
    std::vector<int> called;
    for (const auto& [index, function] : std::views::enumerate(functions_)) {
      if (function.recipe.empty()) {
        evaluated.values.push_back(batch.columns->column(function.reads.front()));
        continue;
      }
      evaluated.values.push_back(sql::spread(results->column(static_cast<int>(called.size())),
                                             batch.rows(), batch.columns->num_rows()));
      called.push_back(static_cast<int>(index));
    }
    if (!results) return evaluated;

    const auto& failed = static_cast<const arrow::Int64Array&>(*results->GetColumnByName("failed"));
    const auto& why = static_cast<const arrow::StringArray&>(*results->GetColumnByName("why"));
    for (const auto [place, row] : std::views::enumerate(batch.rows())) {
      if (failed.IsNull(place)) continue;
      evaluated.failures.push_back({row, Failure::error, why.GetString(place)});
      evaluated.failed_expressions.push_back(called[failed.Value(place)]);
    }
    return evaluated;
  }

 private:
  /// A row for each selected row: the results, or which function `failed` and `why`.
  ColumnsPtr ask(const Batch& batch) const {
    const ColumnsPtr columns = batch.project(reads_).columns;
    std::string arguments = "{" + message(R"("recipes":{},"shape":{},"rows":[)", recipes_,
                                          shape_of(columns->schema()->fields()).dump());
    for (const RowId row : batch.rows()) {
      if (arguments.back() != '[') arguments += ',';
      write_json_row(*columns, row, arguments);
    }
    arrow::FieldVector fields = answer_;
    fields.push_back(arrow::field("failed", arrow::int64()));
    fields.push_back(arrow::field("why", arrow::utf8()));
    try {
      return rows_from_json(call(kModule, "evaluate", arguments + "]}"), arrow::schema(fields));
    } catch (const PipelineError& error) {
      throw JobError(message("Python failed: {}", error.what()));
    }
  }

  std::vector<Function> functions_;
  std::vector<int> reads_;
  std::string recipes_;
  arrow::FieldVector answer_;
};

}  // namespace

Function::Function(const arrow::Schema& input, const Source& source)
    : text(join(source.pieces, "")) {
  const bool is_expression = source.form == Source::Form::expression;
  const bool is_plain =
      is_expression && source.pieces.size() == 1 && source.use == Source::Use::value;
  if (const int field = input.GetFieldIndex(text); field >= 0 && is_plain && !source.type) {
    type = input.field(field)->type();
    reads = {field};
    return;
  }
  const Json arguments{{"pieces", source.pieces},
                       {"is_expression", is_expression},
                       {"name", source.name},
                       {"use", kUses[std::to_underlying(source.use)]},
                       {"declared", source.type ? shape_of(*source.type) : Json()},
                       {"fields", shape_of(input.fields())}};
  const Json planned = Json::parse(
      call(kModule, "plan", arguments.dump(-1, ' ', false, Json::error_handler_t::replace)));
  type = type_of(planned["shape"]);
  type_is_assumed = planned["assumed"].get<bool>();
  reads = field_indices(input, planned["reads"].get<std::vector<std::string>>());
  recipe = planned["recipe"].get<std::string>();
}

sql::Expressions as_expressions(std::vector<Function> functions) {
  sql::Expressions::Foreign foreign;
  for (const Function& function : functions) {
    foreign.texts.push_back(function.text);
    foreign.types.push_back(function.type);
  }
  foreign.evaluate = Caller(std::move(functions));
  return sql::Expressions(std::move(foreign));
}

}  // namespace millrace::python
