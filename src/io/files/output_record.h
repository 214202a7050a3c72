#pragma once

#include <string>
#include <vector>

#include "io/files/output_place.h"
#include "io/reruns/rerun_rules.h"

namespace millrace {

/// What one writer has committed to a set of output files.
struct OutputRecord {
  Epoch epoch = 0;
  std::int64_t rows = 0;
  std::vector<TakenInput> inputs;

  /// Empty if there is no such file. Throws JobError if it is damaged or in another format.
  static OutputRecord load(OutputPlace& place, const std::string& path);
  void store(OutputPlace& place, const std::string& path) const;
};

}  // namespace millrace
