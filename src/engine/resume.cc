#include "engine/resume.h"

#include <algorithm>
#include <thread>

#include "base/hash.h"
#include "base/text.h"
#include "engine/accounting.h"
#include "engine/retries.h"
#include "graph/run_id.h"
#include "host/log.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

Manifest new_run(const Graph& graph, const JobOptions& options, const Inputs& inputs) {
  std::string names;
  std::string contents;
  for (const auto& [step, files] : inputs) {
    for (const Input& input : files) {
      ByteWriter(names).text(input.name);
      ByteWriter(contents).text(input.fingerprint);
      ByteWriter(contents).fixed(input.version);
    }
  }
  // What a step without state says of itself, such as its lookup table, is input too.
  for (const Step& step : graph.steps()) {
    const auto* transform = std::get_if<Transform>(&step.work);
    if (transform != nullptr && !transform->keyed) contents += transform->state_layout;
  }
  Manifest manifest{.run_id = new_run_id(options.state_folder),
                    .bounded = graph.bounded(),
                    .identity = to_hex(hash_bytes(options.identity)),
                    .input_names = to_hex(hash_bytes(names)),
                    .input_contents = to_hex(hash_bytes(contents)),
                    .state_layouts = state_layouts_of(graph),
                    .ledger = open_ledger(graph, {})};
  for (const Step& step : graph.steps()) {
    if (const auto* write = std::get_if<Step::Write>(&step.work)) {
      manifest.sinks[step.name] = {write->sink->describe()};
    }
  }
  return manifest;
}

/// A job that has not started cannot be stopped or asked anything, so it waits only so long.
std::vector<Input> inputs_of(Source& source) {
  using namespace std::chrono_literals;
  for (auto pause = 1s;; pause *= 2) {
    try {
      return source.inputs();
    } catch (const Unavailable& error) {
      if (pause > 32s) throw;
      notice(message("Waiting: {}", error.what()));
      std::this_thread::sleep_for(pause);
    }
  }
}

[[noreturn]] void refuse_edit(const JobOptions& options, const std::string& step,
                              const std::string& why) {
  throw PipelineError(message("the job in {} cannot resume: {}. Undo that edit, or start a new run "
                              "with --fresh, which forgets the state.",
                              options.state_folder, why),
                      step);
}

void check_edits(const Graph& graph, const JobOptions& options, const Manifest& stored,
                 const Manifest& wanted) {
  for (const auto& [name, source] : stored.sources) {
    if (!graph.has_step(name)) {
      refuse_edit(options, name, message("the source `{}` has been removed or renamed", name));
    }
  }
  for (const auto& [name, layout] : stored.state_layouts) {
    const auto now = wanted.state_layouts.find(name);
    if (now == wanted.state_layouts.end()) {
      refuse_edit(options, name,
                  message("`{}` holds state, and has been removed or renamed", name));
    }
    if (now->second != layout) {
      refuse_edit(
          options, name,
          message("`{}` holds state for ({}), and now needs ({})", name, layout, now->second));
    }
  }
  for (const Committable& pending : stored.pending) {
    const std::string sink =
        pending.step == kRetriedLetters ? graph.steps().back().name : pending.step;
    const auto now = wanted.sinks.find(sink);
    if (now == wanted.sinks.end() || now->second.target != stored.sinks.at(sink).target) {
      refuse_edit(options, sink,
                  message("`{}` has changed while it has rows to commit; once the job has run and "
                          "stopped cleanly, it can change",
                          sink));
    }
  }
}

bool is_same_job(const JobOptions& options, const Manifest& stored, const Manifest& wanted) {
  if (!stored.bounded) {
    if (wanted.bounded && !stored.ended) {
      refuse_edit(options, {}, "it was a streaming job, and now its sources end");
    }
    return !wanted.bounded;
  }
  const bool same_command = wanted.bounded && stored.identity == wanted.identity &&
                            stored.input_names == wanted.input_names;
  // While the job is unfinished, its sources name any file that changed under it.
  const bool unfinished = !stored.ended || !stored.pending.empty();
  return same_command && (unfinished || stored.input_contents == wanted.input_contents);
}

}  // namespace

std::map<std::string, std::string> state_layouts_of(const Graph& graph) {
  std::map<std::string, std::string> layouts;
  for (const Step& step : graph.steps()) {
    const auto* transform = std::get_if<Transform>(&step.work);
    if (transform != nullptr && transform->keyed) layouts[step.name] = transform->state_layout;
  }
  return layouts;
}

Inputs list_inputs(const Graph& graph, bool bounded) {
  Inputs inputs;
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const auto* read = std::get_if<Step::Read>(&graph.steps()[id].work);
    if (read != nullptr && read->source->bounded() == bounded)
      inputs[id] = inputs_of(*read->source);
  }
  return inputs;
}

Manifest starting_manifest(const Graph& graph, const JobOptions& options, const Inputs& inputs,
                           const std::optional<Manifest>& stored) {
  Manifest wanted = new_run(graph, options, inputs);
  if (!stored) return wanted;
  if (options.retry_only) {
    wanted.input_contents = stored->input_contents;
  } else if (!is_same_job(options, *stored, wanted)) {
    if (!stored->ended || !stored->pending.empty()) {
      notice(
          message("The run in {} did not finish, and its pipeline, variables or input have "
                  "changed since. This is a new run.",
                  options.state_folder));
    }
    return wanted;
  }
  check_edits(graph, options, *stored, wanted);
  for (auto& [name, sink] : wanted.sinks) {
    const auto before = stored->sinks.find(name);
    if (before != stored->sinks.end() && before->second.target == sink.target)
      sink = before->second;
  }
  Manifest resumed = *stored;
  if (!stored->ended) {
    resumed.input_contents = wanted.input_contents;
  } else if (stored->input_contents != wanted.input_contents) {
    notice("This run had read its input, and only commits it. Run again to read it as it is now.");
  }
  resumed.state_layouts = wanted.state_layouts;
  resumed.sinks = wanted.sinks;
  resumed.ledger = open_ledger(graph, stored->ledger);
  return resumed;
}

SinkContext sink_context(const Graph& graph, StepId sink, const Manifest& origin,
                         const Inputs& inputs) {
  const Step& step = graph.steps()[sink];
  SinkContext context{.step = step.name,
                      .run_id = origin.run_id,
                      .next_epoch = origin.epoch + 1,
                      .committed = origin.sinks.at(step.name).committed,
                      .dead_letters = std::get<Step::Write>(step.work).dead_letters};
  std::ranges::copy_if(origin.pending, std::back_inserter(context.pending),
                       [&](const Committable& pending) { return pending.step == step.name; });
  for (const StepId ancestor : graph.ancestors(sink)) {
    if (inputs.contains(ancestor)) context.inputs.append_range(inputs.at(ancestor));
  }
  return context;
}

}  // namespace millrace
