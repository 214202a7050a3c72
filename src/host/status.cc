#include "host/status.h"

#include <arrow/util/io_util.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

void throw_job_error(const arrow::Status& status, std::string_view doing) {
  const std::string text =
      doing.empty() ? status.message() : message("{}: {}", doing, status.message());
  // This is how a passing fault keeps its nature on the way through Arrow's readers.
  if (arrow::internal::ErrnoFromStatus(status) == EAGAIN) throw Unavailable(text);
  throw JobError(text);
}

}  // namespace millrace
