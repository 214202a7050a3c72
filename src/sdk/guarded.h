#pragma once

#include <exception>
#include <new>
#include <optional>
#include <string>

#include "millrace/errors.h"

namespace millrace::detail {

/// Runs the user's code, and returns why it threw if it did. A fault of the job's or of the
/// machine's is no fault of the element, so that goes on up.
std::optional<std::string> guarded(const auto& work) {
  try {
    work();
    return std::nullopt;
  } catch (const JobError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "something that is not a std::exception was thrown";
  }
}

}  // namespace millrace::detail
