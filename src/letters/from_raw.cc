#include "letters/from_raw.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "data/json_text.h"
#include "graph/rereader.h"
#include "letters/step_traits.h"

namespace millrace {
namespace {

using Fate = Rehearsal::Fate;

/// The first of a record's rows that is the letter's `element`.
const Fate::Arrival* arrival_of(const Letter& letter, const Fate& fate,
                                const Rehearsal::Result& result) {
  const auto found = std::ranges::find_if(fate.arrivals, [&](const Fate::Arrival& arrival) {
    std::string json;
    write_json_row(*result.batches[arrival.batch].second.columns, arrival.row, json);
    return json == letter.element;
  });
  return found == fate.arrivals.end() ? nullptr : &*found;
}

/// Picks each letter's one row. Any other rows of its record went through the first time.
/// `unedited` is what the letters' own bytes give, if they have been edited.
Returned pick_rows(Alike letters, bool one_to_one, const Rehearsal::Result& result,
                   const Rehearsal::Result* unedited) {
  Returned returned{.obstacles = std::vector<std::string>(letters.size())};
  std::vector<Rows> picked(result.batches.size());
  for (std::size_t index = 0; index < letters.size(); ++index) {
    const Letter& letter = letters[index].letter;
    const Fate& fate = result.fates[index];
    const Fate* before = unedited != nullptr ? &unedited->fates[index] : nullptr;
    const bool was_alone = before != nullptr && before->arrivals.size() == 1 && !before->forked &&
                           arrival_of(letter, *before, *unedited) != nullptr;
    const bool is_alone = (one_to_one || was_alone) && !fate.forked && fate.arrivals.size() <= 1;
    const Fate::Arrival* arrival = is_alone && !fate.arrivals.empty()
                                       ? &fate.arrivals.front()
                                       : arrival_of(letter, fate, result);
    std::string& obstacle = returned.obstacles[index];
    if (arrival != nullptr && before != nullptr && before->keys != fate.keys) {
      obstacle =
          "the edit changes the key by which a Deduplicate has passed it. Send the mended record "
          "to the source as a new one";
    } else if (arrival != nullptr) {
      picked[arrival->batch].push_back(arrival->row);
    } else if (fate.arrivals.empty() && !fate.detour.empty()) {
      obstacle = fate.detour;
    } else if (is_alone) {
      returned.retry.settled.account += {.in = 1, .verdicts = {.filtered = 1}};
    } else {
      obstacle =
          "its record can make several rows, and none is now the one that failed. Edit only its "
          "`element`, or use `millrace replay`";
    }
  }
  for (std::size_t index = 0; index < picked.size(); ++index) {
    if (picked[index].empty()) continue;
    std::ranges::sort(picked[index]);
    const auto& [input, batch] = result.batches[index];
    returned.retry.rows.emplace_back(input, batch.select(std::move(picked[index])));
  }
  return returned;
}

/// From the letters alone if they hold all that is needed, since the archive is slow to search.
/// `needs_time` says why the rows cannot do without event times, if they cannot.
std::expected<Decoded, std::string> decode_again(const Step& source,
                                                 const std::optional<std::string>& needs_time,
                                                 Alike letters, bool with_edits) {
  const auto& read = std::get<Step::Read>(source.work);
  const auto* rereader = source_as<Rereader>(source);
  if (rereader == nullptr) {
    return std::unexpected(message("`{}` cannot decode a record again", source.name));
  }
  std::expected<Decoded, std::string> decoded = rereader->reread(origin_of(letters, with_edits));
  if (decoded && needs_time && read.source->has_event_times() && read.event_time.field.empty() &&
      decoded->event_times.size() < decoded->records.size()) {
    decoded = std::unexpected(*needs_time);
  }
  if (decoded || read.recorder == nullptr) return decoded;
  return read.recorder->reread(origin_of(letters, with_edits),
                               origin_of(letters, /*with_edits=*/false));
}

}  // namespace

Rebuilt FromRaw::rebuild(StepId source, StepId target, Alike letters) {
  Rehearsal& rehearsal =
      rehearsals_.try_emplace({source, target}, graph_, source, target).first->second;
  for (const StepId id : rehearsal.way()) {
    const Step& step = graph_.steps()[id];
    if (!std::holds_alternative<Transform>(step.work) ||
        (is_keyed(step) && !is_deduplicate(step))) {
      return std::unexpected(message("`{}` would take its record a second time", step.name));
    }
  }

  std::vector<StepId> steps = descendants(graph_, target);
  steps.append_range(rehearsal.way());
  const auto decode = std::bind_front(decode_again, std::cref(graph_.steps()[source]),
                                      need_of_time(graph_, steps), letters);
  std::expected<Decoded, std::string> decoded = decode(/*with_edits=*/true);
  if (!decoded) return std::unexpected(decoded.error());
  if (source == target) {
    return Returned{{.settled = yield_of_source(graph_, source, *std::move(decoded))},
                    std::vector<std::string>(letters.size())};
  }

  std::optional<Rehearsal::Result> unedited;
  if (letters.front().edit.raw) {
    auto original = decode(/*with_edits=*/false);
    if (!original) return std::unexpected(original.error());
    unedited = rehearsal.run(*std::move(original));
  }
  return pick_rows(letters, rehearsal.is_one_to_one(), rehearsal.run(*std::move(decoded)),
                   unedited ? &*unedited : nullptr);
}

}  // namespace millrace
