#pragma once

#include <string>

#include "starter/findings.h"

namespace millrace {

/// The lines of a source's `config` that read records like the sample's, with comments.
std::string record_options(const Findings& findings, bool is_stream);

}  // namespace millrace
