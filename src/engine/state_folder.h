#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/manifest.h"
#include "host/disk.h"
#include "state/state_table.h"

namespace millrace {

/// What a checkpoint round gathered, on its way to disk.
struct Snapshot {
  Manifest manifest;
  std::vector<std::string> to_sync;
};

/// A table's journal, with a checkpoint's changes written to it but not yet durable.
struct ExtendedJournal {
  Manifest::Journal journal;
  std::vector<std::string> to_sync;
  /// See StateTable::checkpoint().
  std::int64_t recurring_bytes = 0;
};

/// The files of a job's checkpoints, and the order in which they become durable.
class StateFolder {
 public:
  StateFolder(Disk& disk, std::string path) : disk_(disk), path_(std::move(path)) {}

  std::optional<Manifest> read_manifest() const;
  void replay(const Manifest& manifest, StateTable& table, Timestamp now) const;

  /// Deletes what `manifest` does not point to: the leavings of a crash, or an earlier run.
  void adopt(const Manifest& manifest);
  /// Begins a new run that leaves the stored one whole until its own first checkpoint.
  void overlay(const Manifest& manifest);
  /// Several threads may call it at once, each with a table of its own, between calls to write().
  ExtendedJournal extend_journal(StateTable& table, Epoch epoch) const;
  /// Once this returns, a restart resumes from the snapshot.
  void write(Snapshot snapshot);
  /// Rewrites the last checkpoint to say what has been committed since.
  void settle(const std::function<void(Manifest&)>& update);

  std::string cold_path(std::string_view snapshot) const;
  std::string staging_path(const std::string& run_id, const std::string& step) const;

 private:
  std::string manifest_path() const { return path_ + "/checkpoint"; }
  std::string journal_path(const Manifest::Journal& journal) const;
  void remove_all_but(const std::string& folder, const std::vector<std::string>& kept);
  void remove_unused();

  Disk& disk_;
  std::string path_;
  Manifest last_;
};

/// The disk tier's working files, among its snapshots.
inline constexpr std::string_view kLiveCold = "live";

}  // namespace millrace
