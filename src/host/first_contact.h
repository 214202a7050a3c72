#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

/// A wrong address or protocol looks like an outage. So a run that has yet to reach a server waits
/// for it only long enough for the two to have been started together.
class FirstContact {
 public:
  /// Throws JobError once the attempts have been failing for that long.
  void failed(std::string_view reason) {
    const auto now = std::chrono::steady_clock::now();
    if (!deadline_) deadline_ = now + kPatience;
    if (now < *deadline_) return;
    throw JobError(
        message("gave up after {} s, since this run has never reached the server and the pipeline "
                "may name it wrongly: {}",
                kPatience.count(), reason));
  }

 private:
  static constexpr std::chrono::seconds kPatience{30};

  std::optional<std::chrono::steady_clock::time_point> deadline_;
};

}  // namespace millrace
