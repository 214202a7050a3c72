#pragma once

#include <memory>
#include <string_view>

#include "formats/row_builder.h"

namespace millrace {

/// Reads JSON into the columns of a RowBuilder, which must outlive it. The text given must be
/// followed by kRecordPadding readable bytes.
class JsonReader {
 public:
  explicit JsonReader(RowBuilder& rows);
  ~JsonReader();

  /// Reads an object as one row.
  bool read_row(std::string_view json);
  /// Reads any value into one column, for formats that hold JSON in a field.
  bool read_value(std::string_view json, ColumnBuilder& column, const Place& place);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

}  // namespace millrace
