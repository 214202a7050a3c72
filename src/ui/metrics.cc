#include "ui/metrics.h"

#include <algorithm>
#include <map>

#include <boost/locale/encoding_utf.hpp>
#include <prometheus/text_serializer.h>

#include "engine/retries.h"

namespace millrace::ui {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  /// As Prometheus has it, a name that ends in `_total` is a counter's.
  void add(const std::string& name, std::string_view help, double value, Labels labels = {}) {
    // The name of a count can quote the data, which need not be UTF-8.
    for (auto& label : labels) label.value = boost::locale::conv::utf_to_utf<char>(label.value);
    Family& family = families_["millrace_" + name];
    family.help = help;
    family.values[std::move(labels)] += value;
  }

  std::string text() const {
    using prometheus::MetricType;
    std::vector<prometheus::MetricFamily> all;
    for (const auto& [name, family] : families_) {
      all.push_back({name, std::string(family.help),
                     name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
      for (const auto& [labels, value] : family.values) {
        all.back().metric.push_back({.label = labels, .counter = {value}, .gauge = {value}});
      }
    }
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  struct Family {
    std::string_view help;
    std::map<Labels, double> values;
  };
  std::map<std::string, Family> families_;
};

void add_account(Exposition& out, const Ledger::Line& line) {
  const Account account = as_it_happened(line.account);
  const Labels step{{"step", line.step}};
  const auto with = [&](const char* label, std::string_view value) {
    return Labels{step.front(), {label, std::string(value)}};
  };
  out.add("step_in_total", "Rows that entered the step.", account.in, step);
  out.add("step_emitted_total", "Rows that it sent on.", account.emitted, step);
  out.add("step_filtered_total", "Rows that it filtered out.", account.verdicts.filtered, step);
  out.add("step_duplicates_total", "Rows that it had seen.", account.verdicts.duplicate, step);
  out.add("step_held", "Keys, windows or entities that it keeps.", account.verdicts.held, step);
  for (std::size_t kind = 0; kind < kFailureNames.size(); ++kind) {
    out.add("step_dead_letters_total", "Rows that it could not take.", account.dead[kind],
            with("kind", kFailureNames[kind]));
  }
  for (const auto& [name, count] : account.counts) {
    out.add("step_counted_total", "What it counts by name.", count, with("name", name));
  }
}

void add_vitals(Exposition& out, const Reading& reading, std::size_t id) {
  const Ledger::Line& line = reading.status.ledger.lines[id];
  const Vitals::Step& vitals = reading.status.vitals.steps[id];
  const Labels step{{"step", line.step}};
  out.add("step_busy_seconds_total", "Time that workers spent in it.", seconds(vitals.busy), step);
  if (const auto lag = reading.lag(vitals.watermark)) {
    out.add("step_watermark_lag_seconds", "The clock less its watermark.", *lag, step);
  }
  if (vitals.bytes_left) {
    out.add("source_backlog_bytes", "Input still to read.", *vitals.bytes_left, step);
  }
  if (vitals.committing > Duration{0} || vitals.uncommitted_bytes > 0) {
    out.add("sink_commit_seconds_total", "Time spent committing.", seconds(vitals.committing),
            step);
    out.add("sink_uncommitted_bytes", "Output not yet committed.", vitals.uncommitted_bytes, step);
  }
}

}  // namespace

std::string metrics_text(const Reading& reading, const Diagnosis& diagnosis, int threads) {
  const JobStatus& status = reading.status;
  const Vitals& vitals = status.vitals;
  Exposition out;
  out.add("stalled", "1 while the job waits for a source or sink, or is stuck.",
          diagnosis.state == Diagnosis::State::stalled ? 1 : 0);
  out.add("keeping_up", "1 while every source of a streaming job runs dry now and then.",
          diagnosis.state == Diagnosis::State::keeping_up ? 1 : 0);
  out.add("worker_threads", "Threads that run steps.", threads);
  out.add("records_read_total", "Source records since the job began.", status.ledger.read());
  if (const auto lag = reading.lag(status.watermark)) {
    out.add("watermark_lag_seconds", "The clock less the least of the sources' watermarks.", *lag);
  }
  out.add("checkpoints_total", "Checkpoints that this process wrote.", vitals.checkpoints);
  out.add("checkpoint_seconds_total", "The time that they took.", seconds(vitals.checkpointing));
  out.add("uncommitted_checkpoints", "Checkpoints that some sink has yet to commit.",
          status.checkpointed - status.committed);
  out.add("state_bytes", "The size of state.", status.state_in_memory, {{"tier", "memory"}});
  out.add("state_bytes", "The size of state.", status.state_on_disk, {{"tier", "disk"}});
  for (std::size_t id = 0; id < vitals.steps.size(); ++id) {
    add_account(out, status.ledger.lines[id]);
    add_vitals(out, reading, id);
  }
  return out.text();
}

}  // namespace millrace::ui
