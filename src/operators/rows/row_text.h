#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"

namespace millrace {

/// Text with a row's values in it: "invalid runs: {runs}", "no such country: {player.country}".
class RowText {
 public:
  /// Throws PipelineError if something in braces is not one of the fields.
  RowText(std::string_view pattern, const arrow::Schema& schema);
  /// The same for every row, braces and all.
  explicit RowText(std::string constant) : ending_(std::move(constant)) {}

  std::string fill(const arrow::RecordBatch& columns, RowId row) const;

 private:
  struct Blank {
    std::string text_before;
    std::vector<int> path;
  };

  std::vector<Blank> blanks_;
  std::string ending_;
};

}  // namespace millrace
