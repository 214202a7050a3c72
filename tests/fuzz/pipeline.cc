// Reads any bytes as a pipeline file, and each value in it as every type that an option can have.

#include <nlohmann/json.hpp>

#include "base/invariant.h"
#include "formats/json_rows.h"
#include "input_file.h"
#include "yaml/parse_yaml.h"

namespace millrace {
namespace {

void attempt(auto work) try { work(); } catch (const PipelineError&) {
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
    attempt([&] { config.sql(); });
    attempt([&] { config.integer(); });
    attempt([&] { config.number(); });
    attempt([&] { config.duration(); });
    attempt([&] { config.byte_size(); });
    attempt([&] { config.timestamp(); });
  }
}

void fuzz(std::string_view bytes) try {
  Variables variables({{"a", "it's \"a\"\n"}, {"n", "-1"}});
  const Config root = parse_yaml(read_yaml_text(file_holding(bytes)), variables);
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
