#include "base/invariant.h"

#include <stdexcept>
#include <string>

namespace millrace {

void invariant_broken(const char* claim, std::source_location where) {
  throw std::logic_error(std::string("a bug in Millrace: expected that ") + claim + " (" +
                         where.file_name() + ":" + std::to_string(where.line()) + ")");
}

}  // namespace millrace
