#pragma once

#include <string>

#include "graph/source.h"
#include "millrace/errors.h"

namespace millrace {

/// Lets a source wait for its store without holding up the job.
class Outage {
 public:
  void begin(const Unavailable& error, Timestamp now) {
    reason_ = error.what();
    since_ = now;
  }
  void end() { reason_.clear(); }

  /// It is too soon to try again.
  bool holds(Timestamp now) const {
    return !reason_.empty() && std::chrono::abs(now - since_) < std::chrono::seconds(1);
  }

  /// What the source can offer in spite of it.
  Backlog applied_to(Backlog backlog, Timestamp now) const {
    if (holds(now)) backlog.ready.clear();
    backlog.unopened |= !reason_.empty();
    backlog.waiting_for = reason_;
    return backlog;
  }

 private:
  std::string reason_;
  Timestamp since_;
};

}  // namespace millrace
