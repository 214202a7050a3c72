#pragma once

#include <map>
#include <span>
#include <string>

#include "engine/manifest.h"
#include "graph/graph.h"

namespace millrace::flink {

/// Where one reader stands at a checkpoint.
struct ShareRecord {
  int index = 0;
  bool ended = false;
  std::map<std::string, Manifest::SourceRecord> sources;

  std::string bytes() const;
  static ShareRecord of(std::string_view bytes);
};

/// The sources as if one process had read them, so that any number can carry on. It takes the
/// bytes() of every share.
ShareRecord unite_shares(const Graph& graph, std::span<const std::string> records);

}  // namespace millrace::flink
