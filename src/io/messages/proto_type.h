#pragma once

#include <memory>

#include "host/connector.h"
#include "io/messages/message_options.h"
#include "io/protobuf/protobuf.h"
#include "millrace/errors.h"

namespace millrace {

/// Null unless the format is Protobuf. Throws PipelineError.
inline std::unique_ptr<ProtoType> proto_type_of(const PayloadFormat& format) {
  const bool is_proto = format.syntax == PayloadFormat::Syntax::proto;
  if (format.file_descriptor_path.empty() == is_proto || format.message_name.empty() == is_proto) {
    throw PipelineError("`format: PROTO`, `file_descriptor_path` and `message_name` go together.",
                        "format");
  }
  if (!is_proto) return nullptr;
  return load_connector<ProtobufConnector>("protobuf")
      .load(format.file_descriptor_path, format.message_name);
}

}  // namespace millrace
