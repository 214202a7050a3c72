#pragma once

#include <cstdint>
#include <string>

namespace millrace {

enum class OutputFormat : std::uint8_t { json, csv, text, parquet };

/// How rows become bytes.
struct Encoding {
  OutputFormat format = OutputFormat::json;
  /// CSV only.
  char delimiter = ',';
  bool header = true;
  /// For people to open: it has a byte-order mark, and no text can be taken for a formula.
  bool spreadsheet = false;
  /// Parquet only: "snappy", "zstd", "gzip" or "none".
  std::string compression = "snappy";
};

}  // namespace millrace
