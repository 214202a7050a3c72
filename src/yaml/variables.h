#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "yaml/yaml_node.h"

namespace millrace {

using VariableValues = std::map<std::string, std::string>;

/// Fills in `{{ name }}` in two passes, so that no value is ever parsed as YAML: mask() turns each
/// into one word before the file is parsed, and fill() puts values into the parsed scalars.
class Variables {
 public:
  explicit Variables(VariableValues values) : values_(std::move(values)) {}

  /// The same length as `text`, which must be valid UTF-8.
  static std::string mask(std::string_view text);
  static bool is_masked(std::string_view scalar);

  void fill(YamlNode& scalar);

  /// Refuse a variable that the file uses and was not given, and one given that it does not use.
  void refuse_unset(const YamlText& file) const;
  void refuse_unused(const YamlText& file) const;

 private:
  VariableValues values_;
  /// Where each is first used.
  std::map<std::string, std::size_t> used_;
};

/// Says how to give these a value.
std::string unset_variables_message(const std::vector<std::string>& names);

/// The text of a scalar, with its variables' values made safe for SQL.
std::string as_sql(const YamlNode& scalar);

}  // namespace millrace
