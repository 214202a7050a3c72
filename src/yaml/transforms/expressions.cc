#include "yaml/transforms/expressions.h"

#include <arrow/type.h>

#include "base/text.h"
#include "formats/schema.h"
#include "host/disk.h"
#include "yaml/transforms/generic.h"
#include "yaml/written_sql.h"

namespace millrace {
namespace {

std::string sql_expression(const Config& written, Language language, const arrow::Schema& input) {
  if (written.is_map()) {
    for (const Config::Entry& entry : written.entries()) {
      if (entry.key == "callable" || entry.key == "path") {
        entry.place.fail(message("`{}` needs `language: python`.", entry.key));
      }
      if (entry.key == "output_type") {
        entry.place.fail(
            "an SQL expression has its own type. To change it, cast: `total::DOUBLE`.");
      }
    }
    written.allow_keys({"expression"});
  }
  std::string sql = (written.is_map() ? written["expression"] : written).sql();
  // A lone field needs no quotes, and messages show it as it was written.
  if (language == Language::sql || input.GetFieldIndex(sql) >= 0) return sql;
  return generic_as_sql(sql, input, language == Language::unstated)
      .value_or(with_generic_equality(sql));
}

TypePtr declared_type(const Config& output_type) {
  if (!output_type) return nullptr;
  return output_type.blame([&] {
    return parse_schema(R"({"properties":{"value":)" + output_type.json() + "}}")->field(0)->type();
  });
}

python::Source python_source(const Config& written) {
  if (!written.is_map()) return {.pieces = written.pieces()};
  written.allow_keys({"expression", "callable", "path", "name", "output_type"});
  const Config path = written["path"];
  const int forms = static_cast<int>(static_cast<bool>(written["expression"])) +
                    static_cast<int>(static_cast<bool>(written["callable"])) +
                    static_cast<int>(path || written["name"]);
  if (forms != 1) written.fail("give one of `expression`, `callable`, or `path` with `name`.");

  python::Source source{.type = declared_type(written["output_type"])};
  if (const Config expression = written["expression"]) {
    source.pieces = expression.pieces();
    return source;
  }
  source.form = python::Source::Form::callable;
  if (const Config callable = written["callable"]) {
    source.pieces = callable.pieces();
    return source;
  }
  if (!local_disk().exists(path.text())) path.fail(message("there is no file `{}`.", path.text()));
  source.pieces = {local_disk().read(path.text())};
  source.name = written["name"].text();
  return source;
}

sql::Expressions python_expressions(const StepSpec& step, const std::vector<Config>& written,
                                    python::Source::Use use) {
  std::vector<python::Function> functions;
  for (const Config& each : written) {
    python::Source source = python_source(each);
    source.use = use;
    const python::Function& function = functions.emplace_back(
        each.blame([&] { return python::Function(*step.input().schema, source); }));
    if (!function.recipe.empty()) {
      step.config["language"].note(
          message("`{}` runs Python a row at a time, which is far slower than SQL.", step.name));
    }
    if (function.type_is_assumed) {
      each.note(
          message("the code does not show its type, so that is taken to be {}. If it is not, "
                  "give an `output_type`.",
                  type_name(*function.type)));
    }
  }
  return python::as_expressions(std::move(functions));
}

/// Beam would run the variable's value as code.
void note_if_only_a_variable(const Config& written, Language language, const arrow::Schema& input) {
  if (!written.is_scalar()) return;
  const std::vector<std::string> pieces = written.pieces();
  if (pieces.size() != 3 || !pieces.front().empty() || !pieces.back().empty()) return;
  const bool may_be_code = language == Language::python &&
                           pieces[1].find_first_not_of("-.0123456789") != std::string::npos;
  if (may_be_code || input.GetFieldIndex(pieces[1]) >= 0) {
    written.note(
        "this variable is taken as text. If it holds code or a field's name, write `{{ name | safe "
        "}}`.");
  }
}

}  // namespace

Option language_option() {
  return {"language", Option::Type::text,
          "`sql`, which is DuckDB's, `python`, or Beam's `generic`. By default, whichever of "
          "`generic` and `sql` fits."};
}

Option dependencies_option() {
  return {"dependencies", Option::Type::texts,
          "Packages that the Python needs. Millrace does not install them."};
}

Language language_of(const Config& step) {
  if (const Config dependencies = step["dependencies"]) {
    dependencies.note("Millrace does not install `dependencies`. Python must have them already.");
  }
  const Config language = step["language"];
  if (!language) return Language::unstated;
  if (const std::string name = to_lower(language.text()); name == "java" || name == "javascript") {
    language.fail(message("Millrace lacks Beam's `{}`. Write the expressions in `sql` or `python`.",
                          language.text()));
  }
  return language.choice<Language>({{"sql", Language::sql},
                                    {"python", Language::python},
                                    {"generic", Language::generic},
                                    {"calcite", Language::sql}});
}

sql::Expressions expressions_of(const StepSpec& step, const std::vector<Config>& written,
                                python::Source::Use use) {
  const Language language = language_of(step.config);
  for (const Config& each : written) note_if_only_a_variable(each, language, *step.input().schema);
  if (language == Language::python) return python_expressions(step, written, use);
  std::vector<std::string> texts;
  texts.reserve(written.size());
  for (const Config& each : written) {
    texts.push_back(sql_expression(each, language, *step.input().schema));
  }
  return {step.input().schema, texts};
}

}  // namespace millrace
