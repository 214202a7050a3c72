#pragma once

#include <memory>
#include <string>

#include "formats/decoder.h"
#include "io/messages/messages.h"

namespace millrace {

/// A header, and then the records on a line each: the text that a chunk's messages were cut from.
std::string piped_text(const Messages& chunk, std::size_t most_records);

/// Lets the records of `pipe` be archived, a message each. `header` is what comes before the first
/// of them, from the time that it has given a chunk.
std::unique_ptr<Source> make_pipe_source(std::string path, std::unique_ptr<Source> pipe,
                                         std::shared_ptr<const Decoding> decoding,
                                         std::shared_ptr<const std::string> header);

}  // namespace millrace
