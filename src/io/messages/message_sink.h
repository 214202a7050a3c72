#pragma once

#include <memory>

#include "io/messages/broker.h"
#include "io/messages/message_options.h"

namespace millrace {

/// Sends each row through the outlet as a message. Throws PipelineError.
std::unique_ptr<Sink> make_message_sink(std::unique_ptr<Outlet> outlet,
                                        const MessageWriting& options, SchemaPtr schema);

}  // namespace millrace
