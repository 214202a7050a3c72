#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "yaml/yaml_node.h"

namespace millrace {

struct VariableValue {
  std::string text;
  /// If it was given as JSON, which keeps its type.
  std::string json;
  /// It is written in a pipeline, as a provider's options are, so a template may use it as code.
  bool is_written = false;
};
using VariableValues = std::map<std::string, VariableValue>;

/// Fills in `{{ name }}` in two passes, so that no value is ever parsed as YAML: mask() turns each
/// into one word before the file is parsed, and fill() puts values into the parsed scalars.
class Variables {
 public:
  /// What a `{{ name }}` is that has no value.
  enum class Others : std::uint8_t { unset, left_alone };

  explicit Variables(VariableValues values, Others others = Others::unset)
      : values_(std::move(values)), others_(others) {}

  /// The same length as `text`, which must be valid UTF-8.
  std::string mask(std::string_view text) const;
  static bool is_masked(std::string_view scalar);

  void fill(YamlNode& scalar);

  /// Refuse a variable that the file uses and was not given, and one given that it does not use.
  /// One that came as JSON, perhaps among many for other pipelines, is only noted.
  void refuse_unset(const YamlText& file) const;
  void refuse_unused(const YamlText& file) const;

 private:
  VariableValues values_;
  Others others_;
  /// Where each is first used.
  std::map<std::string, std::size_t> used_;
};

/// Says how to give these a value.
std::string unset_variables_message(const std::vector<std::string>& names);

void note_unused_variable(const std::string& path, const std::string& name);

}  // namespace millrace
