#pragma once

#include <string>
#include <vector>

#include "data/batch.h"
#include "formats/encoding.h"

namespace millrace {

/// Turns rows into JSON Lines, CSV or plain text. Safe on any thread.
class LineEncoder {
 public:
  /// Throws PipelineError if the format cannot hold the schema.
  LineEncoder(const Encoding& encoding, const arrow::Schema& schema);

  /// What a file begins with. Empty unless it is CSV.
  const std::string& header() const { return header_; }
  /// The selected rows, each ending in a newline.
  std::string encode(const Batch& batch) const;
  /// Appends one row, with no newline.
  void write(const arrow::ArrayVector& columns, RowId row, std::string& out) const;

 private:
  void write_json(const arrow::ArrayVector& columns, RowId row, std::string& out) const;
  void write_csv(const arrow::ArrayVector& columns, RowId row, std::string& out) const;

  Encoding encoding_;
  std::string header_;
  /// For each column, its name as a JSON member, up to the value.
  std::vector<std::string> members_;
  /// For each column of CSV.
  std::vector<bool> may_need_quotes_;
};

}  // namespace millrace
