#include "letters/edits.h"

#include <charconv>
#include <ranges>

#include <arrow/util/base64.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

std::optional<std::string> text_member(const nlohmann::json& line, const char* name) {
  const auto member = line.find(name);
  if (member == line.end() || member->is_null()) return std::nullopt;
  if (!member->is_string()) throw PipelineError(message("`{}` must be a string", name));
  return member->get<std::string>();
}

std::pair<LetterId, Edit> parse_edit(std::string_view text) {
  const auto line = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!line.is_object()) throw PipelineError("it is not a JSON object");

  const bool has_id = line.contains("id") && line["id"].is_string();
  const std::string hex = has_id ? line["id"].get<std::string>() : "";
  LetterId id = 0;
  const char* end = hex.data() + hex.size();
  if (hex.size() != 2 * sizeof id || std::from_chars(hex.data(), end, id, 16).ptr != end) {
    throw PipelineError("it lacks the `id` of the letter that it stands for");
  }

  Edit edit{text_member(line, "raw"), text_member(line, "element")};
  if (const auto encoded = text_member(line, "raw_base64"); encoded && !edit.raw) {
    edit.raw = arrow::util::base64_decode(*encoded);
    if (arrow::util::base64_encode(*edit.raw) != *encoded) {
      throw PipelineError("`raw_base64` is not base64");
    }
  }
  return {id, std::move(edit)};
}

}  // namespace

std::map<LetterId, Edit> parse_edits(std::string_view lines) {
  std::map<LetterId, Edit> edits;
  for (const auto& [index, range] : lines | std::views::split('\n') | std::views::enumerate) {
    const std::string_view line(range);
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    try {
      const auto [id, edit] = parse_edit(line);
      const Edit& kept = edits.emplace(id, edit).first->second;
      if (kept.raw != edit.raw || kept.element != edit.element) {
        throw PipelineError("an earlier line has the same `id` and another record");
      }
    } catch (const PipelineError& error) {
      throw PipelineError(
          message("line {}: {}. Make the file with `dead-letters list --format json`, and edit "
                  "`raw` in it.",
                  index + 1, error.what()));
    }
  }
  return edits;
}

}  // namespace millrace
