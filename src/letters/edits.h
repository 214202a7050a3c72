#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "graph/letter_store.h"

namespace millrace {

/// What a letter is to be retried with.
struct Edit {
  std::optional<std::string> raw;
  std::optional<std::string> element;
};

/// Reads lines of letter_json(), of which only `id`, `raw`, `raw_base64` and `element` count.
/// Throws PipelineError with the number of the line.
std::map<LetterId, Edit> parse_edits(std::string_view lines);

}  // namespace millrace
