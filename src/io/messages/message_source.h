#pragma once

#include <memory>

#include "io/messages/broker.h"
#include "io/messages/message_options.h"

namespace millrace {

/// A stream of the inlet's messages, as rows. Throws PipelineError.
std::unique_ptr<Source> make_message_source(std::unique_ptr<Inlet> inlet, MessageReading options);

}  // namespace millrace
