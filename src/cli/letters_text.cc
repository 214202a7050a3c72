#include "cli/letters_text.h"

#include <ranges>

#include "base/characters.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/status_text.h"
#include "cli/text_table.h"

namespace millrace {
namespace {

constexpr std::size_t kGroupsShown = 30;
constexpr std::size_t kSampleBytes = 240;

std::string sample_text(const Letter& letter, const std::string& group_reason) {
  std::string record = letter.raw.value_or(letter.element.value_or(""));
  if (record.size() > kSampleBytes) record = message("{}…", first_bytes(record, kSampleBytes));
  const std::string place =
      letter.source ? message("{}:{}  ", *letter.source, letter.position.value_or(0)) : "";
  return message(
      "  {}\n{}", printable(place + record),
      letter.reason == group_reason ? "" : message("    {}\n", printable(letter.reason)));
}

}  // namespace

std::string digest_text(const Digest& digest) {
  const std::vector<const Digest::Group*> groups = digest.groups();
  std::string text;
  std::int64_t rest = digest.count();
  for (const Digest::Group* group : groups | std::views::take(kGroupsShown)) {
    const Letter& first = group->samples.front();
    text += message("\n{} at {} ({}): {}\n", format_count(group->count), printable(first.step),
                    printable(first.kind), printable(group->reason));
    for (const Letter& sample : group->samples) text += sample_text(sample, group->reason);
    rest -= group->count;
  }
  if (rest == 0) return text;
  return text +
         message("\n{} more in smaller groups. Narrow them with --step, --kind or --reason.\n",
                 format_count(rest));
}

std::string retry_text(const RetryOutcome& outcome) {
  std::string text =
      message("Retried {}: {} passed, {} failed again.\n", count_of(outcome.retried, "dead letter"),
              format_count(outcome.passed), format_count(outcome.retried - outcome.passed));
  if (outcome.gone > 0) {
    text += message("Passed over {} of the file that the store no longer has.\n",
                    count_of(outcome.gone, "letter"));
  }
  if (outcome.of_earlier_runs > 0) {
    text += message(
        "Passed over {} from before this run. If it has not read their records again, add "
        "--earlier-runs. A replay has read them all, even outside its range.\n",
        count_of(outcome.of_earlier_runs, "letter"));
  }
  text += digest_text(outcome.new_letters);
  if (outcome.untouched.count() == 0) return text;
  return text + message("\nLeft {} that cannot be retried:\n{}",
                        count_of(outcome.untouched.count(), "dead letter"),
                        digest_text(outcome.untouched));
}

}  // namespace millrace
