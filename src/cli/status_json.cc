#include "cli/status_json.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/status_text.h"
#include "data/json_text.h"
#include "state/state_table.h"

namespace millrace {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

Json time_json(Timestamp time) {
  if (time <= kBeginningOfTime || time == kNever) return nullptr;
  return time >= kEndOfTime ? "end" : format_timestamp(time);
}

Json line_json(const Ledger::Line& line) {
  const Account& account = line.account;
  return {{"type", line.type},
          {"in", account.in},
          {"accepted", account.verdicts.accepted},
          {"filtered", account.verdicts.filtered},
          {"duplicate", account.verdicts.duplicate},
          {"dead_letters", account.dead_letters()},
          {"emitted", account.emitted},
          {"held", account.verdicts.held},
          {"counts", account.counts}};
}

}  // namespace

std::string report_json(const JobStatus& status) {
  const Ledger& ledger = status.ledger;
  Json steps = Json::object();
  for (const Ledger::Line& line : ledger.lines) steps[line.step] = line_json(line);
  Json edges = Json::array();
  for (const auto& [from, to, sent, received] : ledger.edges) {
    edges.push_back({{"from", from}, {"to", to}, {"sent", sent}, {"received", received}});
  }
  const Json report{{"version", kReportVersion},
                    {"phase", phase_name(status.phase)},
                    {"resumed", status.resumed},
                    {"read", ledger.read()},
                    {"read_this_run", ledger.read_this_run},
                    {"duplicates", ledger.duplicates()},
                    {"dead_letters", ledger.dead_letters()},
                    {"watermark", time_json(status.watermark)},
                    {"bytes_left", status.bytes_left ? Json(*status.bytes_left) : Json()},
                    {"checkpointed", status.checkpointed},
                    {"committed", status.committed},
                    {"state_in_memory", status.state_in_memory},
                    {"state_on_disk", status.state_on_disk},
                    {"archive_bytes", ledger.archive_bytes()},
                    {"waiting_for", status.waiting_for.empty() ? Json() : Json(status.waiting_for)},
                    {"steps", std::move(steps)},
                    {"edges", std::move(edges)}};
  // The name of a count can quote the data, which need not be UTF-8.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string state_json(const StateEntry& entry) {
  const Json due{{"event_time", time_json(entry.due.event_time)},
                 {"processing_time", time_json(entry.due.processing_time)}};
  return message("{\"key\":{},\"tier\":\"{}\",\"state\":{},\"due\":{}}\n", entry.key_json,
                 entry.tier == Tier::memory ? "memory" : "disk", entry.state_json, due.dump());
}

bool is_key(const StateEntry& entry, std::string_view typed) {
  const Json key = Json::parse(entry.key_json);
  std::vector<std::string> values;
  for (const Json& value : key) {
    values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return join(values, ",") == typed || Json::parse(typed, nullptr, false) == key;
}

}  // namespace millrace
