#include "yaml/named_files.h"

#include "host/disk.h"
#include "yaml/python_steps.h"
#include "yaml/transforms/schema_option.h"

namespace millrace {
namespace {

/// A function in a file is `{path, name}`, wherever an expression can be.
std::string code_named_in(const Config& value) {
  if (!value.is_map()) return "";
  if (value["path"].is_scalar() && value["name"] && local_disk().exists(value["path"].text())) {
    return local_disk().read(value["path"].text());
  }
  std::string code;
  for (const Config::Entry& entry : value.entries()) code += code_named_in(entry.value);
  return code;
}

}  // namespace

std::string contents_of_named_files(const Outline& group) {
  const Config config = group.spec["config"];
  std::string contents = is_python(group) ? code_named_in(config) : "";
  contents += schema_file_in(config["schema"]).value_or("");
  for (const auto& child : group.children) contents += contents_of_named_files(*child);
  return contents;
}

}  // namespace millrace
