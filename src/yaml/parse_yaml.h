#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "yaml/config.h"
#include "yaml/variables.h"

namespace millrace {

/// Gives a file as UTF-8, with `\n` for every line end. Throws PipelineError.
std::shared_ptr<const YamlText> read_yaml_text(const std::string& path);
/// The same for text that is in no file. `path` is what messages call it.
std::shared_ptr<const YamlText> yaml_text_of(const std::string& path, std::string_view given);

/// The file's one document. Throws PipelineError.
Config parse_yaml(const std::shared_ptr<const YamlText>& file, Variables& variables);
/// The same, with any `{{ name }}` left as it is.
Config parse_plain_yaml(const std::shared_ptr<const YamlText>& file);

}  // namespace millrace
