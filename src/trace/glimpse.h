#pragma once

#include <atomic>
#include <memory>

#include "graph/source.h"

namespace millrace {

/// The start of a source, which then ends. It acknowledges nothing. A stream also ends once it is
/// caught up, and a stream or a pipe after a few seconds. `is_cut_short` is raised if it had more.
std::unique_ptr<Source> glimpse_of(std::unique_ptr<Source> source, std::atomic<bool>& is_cut_short);

}  // namespace millrace
