#pragma once

#include <memory>

#include "formats/decoder.h"
#include "io/messages/message_options.h"

namespace millrace {

/// Turns payloads into rows.
struct PayloadDecoder {
  /// Throws PipelineError.
  PayloadDecoder(const PayloadFormat& format, ReadOptions read);

  SchemaPtr schema;
  std::unique_ptr<Decoder> decoder;
};

}  // namespace millrace
