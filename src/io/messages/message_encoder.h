#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/dead_letters.h"
#include "formats/line_encoder.h"
#include "io/messages/message_options.h"
#include "io/messages/messages.h"
#include "io/protobuf/protobuf.h"

namespace millrace {

/// Turns rows into messages. Safe on any thread.
class MessageEncoder {
 public:
  /// Throws PipelineError if such rows cannot be written so.
  MessageEncoder(const MessageWriting& options, const arrow::Schema& schema);

  /// A message for each selected row, whose position is `first_position` plus the row. A row that
  /// cannot be one is added to `rejections`.
  Messages encode(const Batch& batch, std::int64_t first_position,
                  std::vector<Rejection>& rejections) const;

 private:
  std::vector<int> payload_;
  std::optional<int> key_;
  std::optional<int> publish_time_;
  std::vector<int> attributes_;
  std::unique_ptr<ProtoType> proto_;
  bool is_one_field_;
  std::optional<LineEncoder> lines_;
};

}  // namespace millrace
