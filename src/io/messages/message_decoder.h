#pragma once

#include "io/messages/messages.h"
#include "io/messages/payload_decoder.h"

namespace millrace {

/// Turns messages into rows: the payload's fields, then the envelope's. Safe on any thread.
class MessageDecoder {
 public:
  /// Throws PipelineError.
  explicit MessageDecoder(MessageReading options);

  const SchemaPtr& schema() const { return schema_; }
  bool dates_rows() const { return options_.dated; }

  /// A message with no payload is counted as a tombstone, and is no record.
  Decoded decode(Messages messages) const;
  /// Gives no event times, and nothing at all if the rows have fields of the envelope.
  std::optional<Decoded> decode_payloads(Origin payloads) const;

 private:
  void add_envelopes(const Messages& messages, Decoded& decoded) const;

  MessageReading options_;
  PayloadDecoder payloads_;
  SchemaPtr schema_;
};

}  // namespace millrace
