#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "yaml/outline.h"

namespace millrace {

/// Adds the steps of an Outline to a Graph as they are asked for, each after those that it reads.
/// Every call throws PipelineError if the pipeline is wrong.
class Assembler {
 public:
  struct Named {
    std::string name;
    Stream stream;
  };
  using Streams = std::vector<Named>;

  /// Lets a test put rows of its own in the place of a step's outputs or inputs. Where these give
  /// none, the real ones are built.
  struct Mocks {
    std::function<Streams(const Outline&)> outputs;
    std::function<Streams(const Outline&)> inputs;
  };

  Assembler(const Catalogue& catalogue, Graph& graph, Mocks mocks = {});

  /// Builds every step, and sees that every row ends up somewhere.
  void build_all(const Outline& root);

  /// `place` is where the pipeline asks for it.
  Stream output(const Outline::Reference& reference, const Config& place);
  /// Merged and windowed, as the step gets them.
  const Streams& inputs(const Outline& step);

 private:
  const Streams& outputs(const Outline& step);
  void build_children(const Outline& group);
  Streams build(const Outline& step);
  Streams group_outputs(const Outline& group);
  Streams written_inputs(const Outline& step);
  Stream resolve(const Outline& group, const Config& reference);

  Stream flatten(const Outline& step, std::string_view input, const Streams& streams);
  Stream window(const Outline& step, std::string_view input, Stream stream,
                const Config& windowing);
  StepId add(const StepType& type, const std::string& name, const Config& config,
             const Streams& inputs);
  /// Applies an `output_schema`, whose failures join the step's own.
  void check_output(const Outline& step, Streams& made);
  void add_thresholds(const Outline& step);
  void account_for_unread(const Outline& step);

  const Catalogue& catalogue_;
  Graph& graph_;
  Mocks mocks_;
  std::map<const Outline*, Streams> inputs_;
  std::map<const Outline*, Streams> outputs_;
  /// The steps whose inputs are being built, outermost first.
  std::vector<const Outline*> waiting_;
};

}  // namespace millrace
