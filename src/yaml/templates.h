#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "yaml/variables.h"

namespace millrace {

/// Whether it needs Jinja, rather than only plain variables.
bool is_template(std::string_view text, const VariableValues& values);

struct Rendered {
  /// It has a plain variable wherever it shows text that may have come from a value.
  std::shared_ptr<const YamlText> text;
  Variables variables;
  /// The values that the template never looked at.
  std::vector<std::string> unused;
};

/// Renders with Jinja2, in Python. Included files are looked for in the working folder, then in
/// `folder`. Throws PipelineError.
/// `mend` says how to give a variable that is missing, with `{}` for its name.
Rendered render_template(const YamlText& source, const std::string& folder,
                         const VariableValues& values, std::string_view mend);

/// The members of a JSON object, as Beam's `--jinja_variables` gives them. Throws PipelineError.
VariableValues variables_in_json(std::string_view json);

}  // namespace millrace
