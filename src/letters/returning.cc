#include "letters/returning.h"

#include "base/text.h"
#include "formats/decoder.h"
#include "letters/step_traits.h"

namespace millrace {

Origin origin_of(Alike letters, bool with_edits) {
  const auto raw_of = [&](const Returning& each) -> const std::optional<std::string>& {
    return with_edits && each.edit.raw ? each.edit.raw : each.letter.raw;
  };
  const auto bytes = std::make_shared<std::string>();
  for (const Returning& each : letters) *bytes += raw_of(each).value_or("");
  bytes->append(kRecordPadding, ' ');

  Origin origin{.source = letters.front().letter.source.value_or(""), .storage = bytes};
  for (std::size_t at = 0; const Returning& each : letters) {
    Origin::Record& record = origin.records.emplace_back();
    record.position = each.letter.position.value_or(0);
    if (raw_of(each)) record.raw = std::string_view(*bytes).substr(at, raw_of(each)->size());
    at += record.raw.size();
  }
  return origin;
}

std::optional<std::string> need_of_time(const Graph& graph, std::span<const StepId> steps) {
  for (const StepId id : steps) {
    if (!reads_time(graph, graph.steps()[id])) continue;
    return message("`{}` needs its event time or window, which the letter lacks",
                   graph.steps()[id].name);
  }
  return std::nullopt;
}

}  // namespace millrace
