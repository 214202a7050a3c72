#pragma once

#include <memory>

#include "yaml/config.h"
#include "yaml/variables.h"

namespace millrace {

/// The file's one document. Throws PipelineError.
Config parse_yaml(const std::shared_ptr<const YamlText>& file, Variables& variables);
/// The same, with any `{{ name }}` left as it is.
Config parse_plain_yaml(const std::shared_ptr<const YamlText>& file);

}  // namespace millrace
