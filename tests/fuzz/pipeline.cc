// Reads any bytes as a pipeline file, and each value in it as every type that an option can have.
// It builds no step and links no connector, so no input can make it reach a server or run Python.

#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "base/invariant.h"
#include "data/reason_pattern.h"
#include "formats/json_rows.h"
#include "input_file.h"
#include "python/interpreter.h"
#include "ui/access.h"
#include "yaml/parse_yaml.h"
#include "yaml/templates.h"
#include "yaml/transforms/generic.h"
#include "yaml/written_sql.h"

namespace millrace {

std::string python::call(std::string_view /*module*/, std::string_view /*function*/,
                         std::string_view /*arguments*/) {
  invariant_broken("the fuzzer needs no Python", std::source_location::current());
}

namespace {

void attempt(auto work) try { work(); } catch (const PipelineError&) {
}

/// The small languages of single options, flags and headers.
void read_text_every_way(const std::string& text) {
  static const arrow::Schema input({arrow::field("a", arrow::int64())});
  generic_as_sql(text, input, /*may_be_sql=*/text.size() % 2 == 0);
  attempt([&] { as_sql({text, text, text}); });
  reason_pattern(text);
  attempt([&] { ui::parse_address(text); });
  ui::refusal_of({.method = "GET", .host = text}, {});
  invariant(
      ui::refusal_of({.method = "GET", .authorization = text}, {.token = text + "?"}).has_value(),
      "only the token opens the page");
}

/// Aliases can make millions of values of a few lines, so it reads only as many as are `left`.
void read_every_way(const Config& config, int& left) {
  if (--left < 0) return;
  if (config.is_map()) {
    for (const Config::Entry& entry : config.entries()) read_every_way(entry.value, left);
  } else if (config.is_list()) {
    for (const Config& item : config.items()) read_every_way(item, left);
    attempt([&] { rows_from_json(config.json(), nullptr); });
  } else {
    attempt([&] { read_text_every_way(config.text()); });
    attempt([&] { config.sql(); });
    attempt([&] { config.integer(); });
    attempt([&] { config.number(); });
    attempt([&] { config.duration(); });
    attempt([&] { config.byte_size(); });
    attempt([&] { config.timestamp(); });
  }
}

void fuzz(std::string_view bytes) try {
  Variables variables({{"a", {"it's \"a\"\n"}}, {"n", {"-1", "-1"}}});
  const std::shared_ptr<const YamlText> text = read_yaml_text(file_holding(bytes));
  is_template(text->content, {});
  const Config root = parse_yaml(text, variables);
  int left = 10;
  read_every_way(root, left);
  invariant(nlohmann::json::accept(root.json()), "a pipeline can be written as JSON");
} catch (const PipelineError&) {
}

}  // namespace
}  // namespace millrace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  millrace::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
