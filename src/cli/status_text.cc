#include "cli/status_text.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/text_table.h"
#include "data/json_text.h"

namespace millrace {
namespace {

std::string count_or_dash(std::int64_t count) { return count == 0 ? "-" : format_count(count); }

std::vector<std::string> signs_of_progress(const JobStatus& status) {
  std::vector<std::string> signs;
  if (!status.waiting_for.empty()) signs.push_back("waiting: " + status.waiting_for);
  if (status.bytes_left > 0) signs.push_back(format_size(*status.bytes_left) + " left");
  if (status.watermark > kBeginningOfTime && status.watermark < kEndOfTime) {
    signs.push_back("watermark " +
                    format_timestamp(std::chrono::floor<std::chrono::seconds>(status.watermark)));
  }
  if (status.state_in_memory + status.state_on_disk > 0) {
    signs.push_back(message("state {} in memory and {} on disk",
                            format_size(status.state_in_memory),
                            format_size(status.state_on_disk)));
  }
  if (const std::int64_t bytes = status.ledger.archive_bytes(); bytes > 0) {
    signs.push_back("archive " + format_size(bytes));
  }
  return signs;
}

}  // namespace

std::string count_of(std::int64_t count, std::string_view noun) {
  return message("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string ledger_text(const Ledger& ledger) {
  TextTable table({{"step"},
                   {"in", true},
                   {"accepted", true},
                   {"filtered", true},
                   {"duplicate", true},
                   {"dead", true},
                   {"emitted", true},
                   {"held", true}});
  std::string notes;
  for (const Ledger::Line& line : ledger.lines) {
    const Account& account = line.account;
    table.add_row({line.step, format_count(account.in), format_count(account.verdicts.accepted),
                   count_or_dash(account.verdicts.filtered),
                   count_or_dash(account.verdicts.duplicate), count_or_dash(account.dead_letters()),
                   count_or_dash(account.emitted), count_or_dash(account.verdicts.held)});
    for (const auto& [name, count] : account.counts) {
      if (count != 0)
        notes += message("{}: {}: {}\n", line.step, printable(name), format_count(count));
    }
  }
  return table.take_lines() + (notes.empty() ? "" : "\n" + notes);
}

std::string totals_text(const Ledger& ledger) {
  std::int64_t dead = 0;
  std::vector<std::string> kinds;
  for (const auto& [kind, count] : ledger.dead_letters()) {
    dead += count;
    if (count > 0) kinds.push_back(message("{} {}", format_count(count), kind));
  }
  return message("{} read, {}, {}{}", count_of(ledger.read(), "record"),
                 count_of(ledger.duplicates(), "duplicate"), count_of(dead, "dead letter"),
                 kinds.empty() ? "" : message(" ({})", join(kinds)));
}

std::string progress_text(const JobStatus& status, std::int64_t rate) {
  std::vector<std::string> parts{std::string(phase_name(status.phase)), format_count(rate) + "/s",
                                 totals_text(status.ledger)};
  parts.append_range(signs_of_progress(status));
  return join(parts, " | ");
}

std::string status_text(const JobStatus& status) {
  std::vector<std::string> lines{
      message("{}: {}", phase_name(status.phase), totals_text(status.ledger)),
      message("checkpoint {}, committed through {}", status.checkpointed, status.committed)};
  lines.append_range(signs_of_progress(status));
  return message("{}\n\n{}", join(lines, "\n"), ledger_text(status.ledger));
}

}  // namespace millrace
