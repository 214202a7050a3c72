#include "trace/tapped_graph.h"

#include <algorithm>

#include <arrow/util/io_util.h>

#include "base/text.h"
#include "engine/local_runner.h"
#include "graph/recording.h"
#include "graph/step_facts.h"
#include "host/status.h"

namespace millrace {
namespace {

/// Looks at rows in encode(), which comes in the order of the steps, and keeps nothing.
class Tap final : public Sink, public Destination {
 public:
  explicit Tap(Look look, bool can_reject = false)
      : look_(std::move(look)), can_reject_(can_reject) {}

  bool has_key() const override { return true; }
  bool can_reject() const override { return can_reject_; }
  std::string describe() const override { return "a tap"; }
  void open(const SinkContext& /*context*/) override {}
  Destination& destination() override { return *this; }
  Batch encode(const Batch& batch) const override {
    look_(batch);
    return batch;
  }
  void write(const Batch& /*encoded*/) override {}
  std::optional<Prepared> prepare(Epoch /*epoch*/) override { return std::nullopt; }
  std::vector<CommitCount> commit(std::span<const Committable> /*epochs*/) override { return {}; }

 private:
  Look look_;
  bool can_reject_;
};

void copy_step(Graph& graph, StepId id, const Taps& taps, Graph& copy) {
  const Step& step = graph.steps()[id];
  if (const auto* read = std::get_if<Step::Read>(&step.work)) {
    // Only afterwards is it replaced, so that the step keeps the shape of the live source.
    copy.read(step.name, step.type, std::move(graph.source_of(id)), read->event_time);
    copy.source_of(id) = taps.stand_in(std::move(copy.source_of(id)), step);
  } else if (const auto* transform = std::get_if<Transform>(&step.work)) {
    copy.apply(step.name, step.type, step.inputs, *transform);
  } else {
    const bool can_reject = std::get<Step::Write>(step.work).sink->can_reject();
    copy.write(step.name, step.type, step.inputs,
               std::make_unique<Tap>([](const Batch&) {}, can_reject));
  }
}

Graph tapped_graph(Graph& graph, const Taps& taps) {
  const std::vector<Stream>& letters = graph.steps().back().inputs;
  Graph copy;
  std::vector<Stream> streams;
  for (StepId id = 0; id + 1 < std::ssize(graph.steps()); ++id) {
    const Step& step = graph.steps()[id];
    // Those steps come last, so leaving them out changes no other's id.
    if (sink_as<Recorder>(step) != nullptr) continue;
    copy_step(graph, id, taps, copy);
    for (int port = 0; port < std::ssize(step.outputs); ++port) {
      if (std::ranges::contains(letters, Stream{id, port})) continue;
      if (port >= std::ssize(copy.steps()[id].outputs)) {
        // It fed the archive, or is an error output that nothing read.
        if (port != step.error_port) continue;
        copy.handle_errors(id, step.outputs[port].name);
      }
      streams.push_back({id, port});
    }
  }
  for (const Stream stream : streams) {
    copy.write(message("tap {}.{}", stream.step, stream.port), "Tap", {stream},
               std::make_unique<Tap>(taps.look_at(stream)));
  }
  copy.write_dead_letters("Tap", std::make_unique<Tap>(taps.dead_letters));
  return copy;
}

}  // namespace

Ledger run_tapped(Graph& graph, JobOptions options, const Taps& taps) {
  const Graph tapped = tapped_graph(graph, taps);
  const auto scratch = must(arrow::internal::TemporaryDir::Make("millrace-trace-"));
  options.state_folder = scratch->path().ToString();
  options.checkpoint_interval = std::chrono::hours(24);
  options.catch_up = true;
  options.keep_going = true;
  return LocalRunner(tapped, options).run().ledger;
}

}  // namespace millrace
