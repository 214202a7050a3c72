#pragma once

#include <cstdint>
#include <memory>

#include "formats/encoding.h"
#include "graph/sink.h"

namespace millrace {

enum class Console : std::uint8_t { out, error };

/// Prints each epoch's rows when it commits. Printing cannot be undone, so a crash in the middle
/// of a commit prints that epoch again. Throws PipelineError if the format cannot hold the schema.
std::unique_ptr<Sink> make_console_sink(Console console, const Encoding& encoding,
                                        const SchemaPtr& schema);

}  // namespace millrace
