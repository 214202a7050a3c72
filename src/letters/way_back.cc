#include "letters/way_back.h"

#include <algorithm>

#include "base/text.h"
#include "graph/rereader.h"
#include "graph/step_facts.h"
#include "letters/from_element.h"

namespace millrace {
namespace {

/// Its `raw` is only the beginning of the record, which might pass for the whole.
bool is_cut_short(const Returning& each) {
  return !each.edit.raw && each.letter.reason.starts_with("the record is longer than");
}

}  // namespace

std::string WayBack::likeness(const Returning& each) {
  const Letter& letter = each.letter;
  return message("{}{}{}{}{}{} {} {}{}", letter.raw.has_value(), letter.element.has_value(),
                 letter.source.has_value(), each.edit.raw.has_value(),
                 each.edit.element.has_value(), is_cut_short(each), letter.step.size(), letter.step,
                 letter.source.value_or(""));
}

std::vector<StepId> WayBack::sources_of(StepId target, const Letter& letter, bool any) const {
  std::vector<StepId> all;
  std::vector<StepId> its_own;
  for (const StepId id : graph_.ancestors(target)) {
    const Step& step = graph_.steps()[id];
    if (!is_source(step) || !letter.source) continue;
    all.push_back(id);
    const auto* rereader = source_as<Rereader>(step);
    if (rereader != nullptr && rereader->reads(*letter.source)) its_own.push_back(id);
    // Any other source cannot say what it reads.
    any |= rereader == nullptr;
  }
  return its_own.empty() && any ? all : its_own;
}

Rebuilt WayBack::rebuild(Alike letters, bool from_any_source) {
  const auto& [letter, edit] = letters.front();
  const auto step = std::ranges::find(graph_.steps(), letter.step, &Step::name);
  if (step == graph_.steps().end() || !step->error_port) {
    return std::unexpected(
        "the pipeline no longer has this step. Give its name to the one that should take the row");
  }
  const auto target = static_cast<StepId>(step - graph_.steps().begin());
  const std::vector<StepId> sources = sources_of(target, letter, from_any_source);
  if (letter.source && sources.empty()) {
    return std::unexpected(
        "no source of this step reads its file or topic, so it may be another pipeline's");
  }

  const bool raw_is_meant = edit.raw || !edit.element;
  Rebuilt rebuilt = std::unexpected("its source keeps no bytes");
  if (is_cut_short(letters.front())) {
    rebuilt = std::unexpected("it keeps only the beginning of its record");
  } else if (letter.raw && sources.size() != 1) {
    rebuilt = std::unexpected("several sources may have read it");
  } else if (letter.raw && raw_is_meant) {
    rebuilt = from_raw_.rebuild(sources.front(), target, letters);
  }
  if (!rebuilt && letter.element && (edit.element || !edit.raw)) {
    rebuilt = restore_elements(graph_, target, letters);
  }
  if (!rebuilt) {
    const char* mend = letter.raw && !raw_is_meant ? "Edit its `raw`" : "Use `millrace replay`";
    return std::unexpected(message("{}. {} instead", rebuilt.error(), mend));
  }
  rebuilt->retry.step = target;
  return rebuilt;
}

}  // namespace millrace
