#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/bigquery/columns.h"
#include "io/tables/column_view.h"

namespace millrace::bigquery {

/// Writes the values of one column as one field of a Protobuf message.
class FieldEncoder {
 public:
  /// Text and bytes longer than `longest` are cut short.
  FieldEncoder(const arrow::Array& array, const Column& column, int number, std::size_t longest);

  /// Appends to `out`. If BigQuery would refuse the value, it also says why in `fault`.
  void encode(std::int64_t row, std::string& out, std::string& fault) const;

 private:
  enum class Form : std::uint8_t { native, repeated, spelled, datetime, json };

  void encode_native(std::int64_t row, std::string& out, std::string& fault) const;
  void encode_as_text(std::int64_t row, std::string& out) const;

  const arrow::Array* array_;
  ColumnView view_;
  std::string name_;
  bool required_;
  int number_;
  std::size_t longest_;
  Form form_ = Form::native;
  /// A record's fields, or a list's one encoder of items.
  std::vector<FieldEncoder> children_;
};

void encode_text_field(int number, std::string_view text, std::string& out);

}  // namespace millrace::bigquery
