#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/layout.h"

namespace millrace {

/// Works out the narrowest schema that holds every value that it is shown, unchanged. Where no one
/// type does, the field is a STRING, or JSON if records or lists are among its values.
class Inference {
 public:
  explicit Inference(const ReadOptions& options);
  ~Inference();

  /// Shows it the whole records at the head of a JSON or CSV file. Broken ones teach it nothing.
  void add_head(const Head& head);
  /// Shows it one JSON object.
  void add_json(std::string_view record);

  bool has_values() const;
  /// Null if it has met no field. Throws PipelineError if it has met too many.
  SchemaPtr schema() const;
  /// A sentence for each of the first few CSV columns that are text only for want of an option, or
  /// because of a few odd values.
  std::vector<std::string> doubts() const;

  /// Why the line that it took for the header of a CSV file may be none.
  struct HeaderDoubt {
    /// That line, or else a later one that looks more like a header.
    std::string line;
    /// If it is a later one, how many lines are above it.
    std::optional<std::int64_t> preamble_lines;
  };
  const std::optional<HeaderDoubt>& header_doubt() const;

 private:
  class Observer;
  std::unique_ptr<Observer> observer_;
};

}  // namespace millrace
