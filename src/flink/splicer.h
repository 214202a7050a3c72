#pragma once

#include <map>
#include <vector>

#include "engine/manifest.h"
#include "graph/graph.h"
#include "graph/recording.h"

namespace millrace::flink {

/// Makes one recording of what several readers of a source deliver, so that its archive is one that
/// a single process could have written, and can be replayed as such.
class Splicer {
 public:
  /// `readers` is how many a source has if it can be divided.
  Splicer(const Graph& graph, const Manifest& origin, int readers, Timestamp now);

  /// Takes in what has passed at one reader since it last said.
  void hear(StepId source, int reader, const Arrival& arrival);
  /// What a sink is to be given for a batch from a reader. Only an archive's are changed.
  Batch splice(StepId sink, int reader, Batch batch);
  void record_in(Manifest& manifest) const;

 private:
  struct Strand {
    Recording recording;
    /// By reader.
    std::vector<Spell> latest;
  };

  const Graph& graph_;
  /// By archived source.
  std::map<StepId, Strand> strands_;
};

}  // namespace millrace::flink
