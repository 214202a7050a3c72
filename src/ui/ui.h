#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/local_runner.h"

namespace millrace {

struct UiAddress {
  /// In numbers, and without brackets.
  std::string host;
  /// 0 for any that is free.
  int port = 0;
  /// The user named no port, so any other will do if this one is taken.
  bool port_is_default = false;
  /// A secret that requests must carry, or empty.
  std::string token;
};

struct WatchedJob {
  std::string name;
  const Graph& graph;
  const JobOptions& options;
  LocalRunner& runner;
};

/// Serves a job's page, /metrics and /healthz for as long as it lives.
class Ui {
 public:
  virtual ~Ui() = default;
  virtual std::string url() const = 0;
};

/// The module "ui". Its functions throw PipelineError.
struct UiModule {
  /// Reads the value of `--ui`, which may be empty, and the token from the environment.
  UiAddress (*address)(std::string_view written);
  /// Comes before the runner's run().
  std::unique_ptr<Ui> (*serve)(const UiAddress& address, const WatchedJob& job);
};

}  // namespace millrace
