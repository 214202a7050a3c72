#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/ledger.h"
#include "graph/rewritable.h"

namespace millrace {

/// All that a checkpoint holds or points to. docs/state-format.md has the stored form.
struct Manifest {
  struct SourceRecord {
    std::string position;
    std::string watermarks;
    /// Empty unless it is archived.
    std::string recording;
  };
  struct SinkRecord {
    std::string target;
    Epoch committed = 0;
    /// The run is a replay, and this sink has yet to commit.
    bool rewrites = false;
    Rewrite rewrite;
  };
  /// The first `size` bytes of a file hold one shard's journal of one table.
  struct Journal {
    std::string table;
    int first_group = 0;
    int last_group = 0;
    std::string file;
    std::int64_t size = 0;
  };

  std::string run_id;
  /// In microseconds. Dead letters from before then are another run's.
  std::int64_t began_at = 0;
  /// 0 until the run's first checkpoint.
  Epoch epoch = 0;
  bool bounded = true;
  /// The input has ended and every window has closed.
  bool ended = false;
  /// Then only these steps keep their state: see steps_to_outlast().
  std::vector<std::string> outlasting;
  /// Hashes, by which a bounded job knows itself.
  std::string identity;
  std::string input_names;
  std::string input_contents;

  /// By the name of the step.
  std::map<std::string, SourceRecord> sources;
  std::map<std::string, std::string> state_layouts;
  std::map<std::string, SinkRecord> sinks;

  std::vector<Committable> pending;
  std::vector<Journal> journals;
  /// The snapshot of the disk tier, if it holds anything.
  std::string cold;
  Ledger ledger;
};

std::string encode_manifest(const Manifest& manifest);
/// Throws JobError, naming `path`, if it is damaged or from a newer release.
Manifest decode_manifest(std::string_view bytes, const std::string& path);

[[noreturn]] void throw_damaged(const std::string& path, std::string_view how);

}  // namespace millrace
