#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace millrace {

/// With no schema to match, only their looks tell a header from a record or from a preamble.
struct CsvLine {
  std::vector<std::string> cells;
  bool follows_blank_line = false;
};

/// How many records to show these functions.
inline constexpr std::size_t kRecordsToJudgeHeader = 200;

/// Whether anything sets `names` apart from the records below them.
bool stands_out_as_header(const std::vector<std::string>& names, std::span<const CsvLine> records);

/// Which of the first records looks more like the header, with a preamble above it.
std::optional<std::size_t> rival_header(std::span<const CsvLine> records);

}  // namespace millrace
