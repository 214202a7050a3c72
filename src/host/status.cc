#include "host/status.h"

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

void throw_job_error(const arrow::Status& status, std::string_view doing) {
  throw JobError(doing.empty() ? status.message() : message("{}: {}", doing, status.message()));
}

}  // namespace millrace
