#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/spool/spool.h"

namespace millrace {

/// Where a row is in an Outbox.
struct RowPlace {
  Epoch epoch = 0;
  /// Counts the epoch's rows from 0, rejected ones included.
  std::int64_t index = 0;

  friend auto operator<=>(const RowPlace&, const RowPlace&) = default;
};

/// A row that a target will not take.
struct RefusedRow {
  RowPlace place;
  std::string reason;
};

/// One batch of an epoch, read back.
struct HeldRows {
  /// The sink's fields, then kRetractsColumn, then others that are the Outbox's own.
  ColumnsPtr columns;
  /// Those that have not been rejected.
  Rows rows;
  RowPlace first;

  RowPlace place_of(RowId row) const { return {first.epoch, first.index + row}; }
};

/// The spool of a sink whose target may refuse single rows. It keeps the source's bytes beside
/// each row, for its dead letter, and each token lists the rows that have been rejected.
class Outbox {
 public:
  /// A batch that has not been read yet.
  struct Part {
    SpooledBatch spooled;
    RowPlace first;
    Rows rejected;
  };

  Outbox(const SinkContext& context, const SchemaPtr& schema);

  /// For the Sink methods of the same names.
  static Batch encode(const Batch& batch);
  void write(const Batch& encoded) { spool_.write(encoded); }
  std::optional<Prepared> prepare(Epoch epoch, bool is_last = false);

  /// Whether an Outbox made this token, and not a bare Spool.
  static bool has_made(const Committable& epoch);
  static bool is_last(const Committable& epoch);

  std::vector<Part> parts(const Committable& epoch) const;
  HeldRows read(const Part& part) const;

  /// Ends a commit that has shown readers the first `committed` of `epochs`. Throws NeedsAmending
  /// if any row of the rest was refused.
  void settle(std::span<const Committable> epochs, std::size_t committed,
              std::vector<RefusedRow> refused) const;
  /// What makes dead letters of these rows of the epochs.
  std::vector<Amendment> amendments(std::span<const Committable> epochs,
                                    std::vector<RefusedRow> refused) const;

 private:
  std::vector<Amendment> amend(const Committable& epoch, std::span<const RefusedRow> refused) const;

  SchemaPtr schema_;
  Spool spool_;
  bool holds_dead_letters_;
  bool begun_;
};

}  // namespace millrace
