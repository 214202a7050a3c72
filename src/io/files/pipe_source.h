#pragma once

#include <memory>
#include <string>

#include "formats/decoder.h"

namespace millrace {

/// Lets the records of `pipe` be archived, a message each. `header` is what comes before the first
/// of them, from the time that it has given a chunk.
std::unique_ptr<Source> make_pipe_source(std::unique_ptr<Source> pipe,
                                         std::shared_ptr<const Decoding> decoding,
                                         std::shared_ptr<const std::string> header);

}  // namespace millrace
