#pragma once

#include <string>

namespace millrace::flink {

struct FlinkOptions {
  /// What Flink's UI calls the job.
  std::string name;
  int parallelism = 1;
  /// HOST:PORT of a cluster's REST API. Empty for a cluster that lives as long as the command.
  std::string master;
};

}  // namespace millrace::flink
