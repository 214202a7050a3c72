#pragma once

#include <string_view>
#include <utility>

#include <arrow/result.h>

namespace millrace {

[[noreturn]] void throw_job_error(const arrow::Status& status, std::string_view doing);

/// Turns an Arrow failure into a JobError. `doing` opens its message: "cannot write out.csv".
inline void must(const arrow::Status& status, std::string_view doing = {}) {
  if (!status.ok()) [[unlikely]] {
    throw_job_error(status, doing);
  }
}

template <class T>
T must(arrow::Result<T> result, std::string_view doing = {}) {
  must(result.status(), doing);
  return std::move(result).ValueUnsafe();
}

}  // namespace millrace
