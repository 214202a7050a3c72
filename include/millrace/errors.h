#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace millrace {

/// The pipeline or the command line is wrong, and nothing has been touched. Exit status 2.
class PipelineError : public std::runtime_error {
 public:
  /// `culprit` is the user's own text that is at fault, such as a field's name or an expression.
  /// A front end looks for it to point at the line.
  explicit PipelineError(const std::string& message, std::string culprit = {})
      : std::runtime_error(message), culprit_(std::move(culprit)) {}

  const std::string& culprit() const { return culprit_; }

 private:
  std::string culprit_;
};

/// The job cannot go on, and resumes from its last checkpoint once mended. Exit status 1.
class JobError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An outside system is busy or down for now. The job says so, waits and tries again.
class Unavailable : public JobError {
 public:
  using JobError::JobError;
};

}  // namespace millrace
