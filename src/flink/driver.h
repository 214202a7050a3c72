#pragma once

#include <span>
#include <string>

#include <arrow/util/io_util.h>
#include <sys/types.h>

#include "millrace/time.h"

namespace millrace::flink {

/// The JVM that talks to Flink, and that is the cluster unless there is another.
/// flink/millrace/Parent.java is the other side.
class Driver {
 public:
  enum class State : std::uint8_t { starting, ready, done };

  /// `arguments` are those of millrace.Driver after its jar. Its log and scratch go in `folder`.
  Driver(const std::string& folder, std::span<const std::string> arguments);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  void say(std::string_view word);
  /// Waits up to so long for it to speak. Shows its notices, and throws its failure.
  State listen(Duration longest);

 private:
  void hear(std::string_view word);

  std::string log_;
  std::string scratch_;
  pid_t process_ = 0;
  arrow::internal::FileDescriptor to_;
  arrow::internal::FileDescriptor from_;
  std::string unheard_;
  State state_ = State::starting;
};

}  // namespace millrace::flink
