#pragma once

#include <expected>
#include <string>

#include <google/protobuf/message.h>

namespace millrace {

/// The message in Protobuf's mapping to JSON, or why it has none. A field that the descriptor lacks
/// is a member such as `#7` or `lines.#3`, in base64.
std::expected<std::string, std::string> json_form(const google::protobuf::Message& value);

}  // namespace millrace
