#pragma once

#include <expected>
#include <memory>
#include <string>
#include <string_view>

namespace millrace {

/// Translates one type of Protobuf message to and from its standard JSON form. Safe on any thread.
class ProtoType {
 public:
  /// The translation, or why there is none.
  using Translated = std::expected<std::string, std::string>;

  virtual ~ProtoType() = default;

  /// Its fields, in the short form that parse_schema() reads.
  virtual std::string schema() const = 0;
  /// See json_form().
  virtual Translated to_json(std::string_view bytes) const = 0;
  virtual Translated from_json(std::string_view json) const = 0;
};

/// The module "protobuf".
struct ProtobufConnector {
  /// Finds a message in a FileDescriptorSet. Throws PipelineError.
  std::unique_ptr<ProtoType> (*load)(const std::string& path, const std::string& message_name);
};

}  // namespace millrace
