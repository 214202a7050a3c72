#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/shape.h"
#include "graph/sink.h"
#include "graph/source.h"
#include "graph/transform.h"

namespace millrace {

class Recorder;

using StepId = int;

/// One output of one step.
struct Stream {
  StepId step = 0;
  int port = 0;

  friend bool operator==(const Stream&, const Stream&) = default;
};

struct Step {
  struct Read {
    std::unique_ptr<Source> source;
    EventTime event_time;
    /// If it is archived: the sink, and the output that feeds it.
    Recorder* recorder = nullptr;
    int raw_port = 0;
  };
  struct Write {
    std::unique_ptr<Sink> sink;
    bool dead_letters = false;
  };

  /// Unique. State and the ledger belong to it.
  std::string name;
  /// As the user would write it: "ReadFromJson".
  std::string type;
  std::vector<Stream> inputs;
  std::vector<Transform::Port> outputs;
  /// The output that carries its dead letters, if it has been given one.
  std::optional<int> error_port;
  std::variant<Read, Transform, Write> work;
  /// It leads to a table that needs Retraction::superseded. Any other step is spared those rows.
  bool takes_superseded_rows = false;
};

/// A pipeline as either front end builds it. A step comes after its inputs. Every call throws
/// PipelineError if the pipeline would be wrong.
class Graph {
 public:
  Stream read(std::string name, std::string type, std::unique_ptr<Source> source,
              EventTime event_time = {});
  /// `transform` was planned against the shapes of `inputs`. Its outputs are the step's ports.
  StepId apply(std::string name, std::string type, std::vector<Stream> inputs, Transform transform);
  /// Several inputs must have the same schema.
  StepId write(std::string name, std::string type, std::vector<Stream> inputs,
               std::unique_ptr<Sink> sink);

  /// Gives the step an output for its dead letters, with `element` typed.
  Stream handle_errors(StepId step, std::string port_name);
  /// Sends the dead letters of every step without such an output to `sink`, which takes
  /// dead_letter_schema(). It must be the last call, and a graph does not run without it.
  StepId write_dead_letters(std::string type, std::unique_ptr<Sink> sink);

  /// Adds a step that keeps what a source delivers. It may follow write_dead_letters().
  void archive(StepId source, std::unique_ptr<Recorder> recorder);
  /// To put another with the same schema in its place. The step's shape stays as it is.
  std::unique_ptr<Source>& source_of(StepId step) {
    return std::get<Step::Read>(steps_[step].work).source;
  }

  const Shape& shape(Stream stream) const { return steps_[stream.step].outputs[stream.port].shape; }
  const std::vector<Step>& steps() const { return steps_; }
  bool has_step(std::string_view name) const;
  bool bounded() const;
  /// The step and everything upstream of it.
  std::vector<StepId> ancestors(StepId step) const;

 private:
  StepId add(Step step);
  Stream add_error_port(StepId step, std::string name, SchemaPtr schema);
  /// Refuses a sink that would count a pane twice or lose one, and keeps stale rows out of it.
  void follow_revisions(StepId id);
  /// Asks the grouping steps before this one for them, and clears their way.
  void send_superseded_to(StepId id);

  std::vector<Step> steps_;
};

}  // namespace millrace
