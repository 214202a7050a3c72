#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "graph/sink.h"

namespace millrace {

/// Where one batch lies in a spool.
struct SpooledBatch {
  /// Its file, or else the bytes of a small epoch.
  std::string path;
  std::shared_ptr<arrow::Buffer> bytes;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t rows = 0;
};

/// Holds a sink's rows from write() until they are committed, for a target that cannot stage them
/// itself. One thread writes, while any others read and discard what has been prepared.
class Spool {
 public:
  /// Deletes whatever is in the sink's staging folder and not pending.
  Spool(const SinkContext& context, SchemaPtr schema);

  const SchemaPtr& schema() const { return schema_; }

  /// For Sink::encode().
  static Batch encode(const Batch& batch);
  void write(const Batch& encoded);
  bool has_rows() const { return rows_ > 0; }
  /// Ends the epoch, which may have no rows.
  Prepared prepare(Epoch epoch, bool is_last = false);
  /// Whether the run's input ended with this epoch.
  static bool is_last(const Committable& epoch);

  /// An epoch's batches, in order. This and read() throw JobError if the spool is damaged.
  std::vector<SpooledBatch> batches(const Committable& epoch) const;
  ColumnsPtr read(const SpooledBatch& batch) const;
  void discard(const Committable& epoch) const;

 private:
  std::string file_name() const;
  [[noreturn]] void refuse_damaged(const std::string& path, std::string_view fault) const;

  Disk* disk_;
  std::string step_;
  std::string folder_;
  SchemaPtr schema_;

  Epoch epoch_;
  std::int64_t rows_ = 0;
  std::int64_t size_ = 0;
  /// The epoch's bytes until there are enough to deserve a file.
  std::string held_;
  std::shared_ptr<arrow::io::OutputStream> file_;
};

}  // namespace millrace
