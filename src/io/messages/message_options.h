#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/read_options.h"

namespace millrace {

/// What a message's payload holds.
struct PayloadFormat {
  enum class Syntax : std::uint8_t {
    json,    // one object
    csv,     // one record, whose cells are the schema's fields in order
    raw,     // the bytes of the one field `payload`
    string,  // the same, as text
    proto,   // one Protobuf message
  };

  Syntax syntax = Syntax::json;
  /// Protobuf only: a FileDescriptorSet, and the full name of a message in it.
  std::string file_descriptor_path;
  std::string message_name;
};

/// The fields of a row that stand for the parts of a message around its payload. Any may be empty.
struct EnvelopeFields {
  std::string key;
  /// Each is an attribute of the same name.
  std::vector<std::string> attributes;
  /// All the attributes, as a JSON object. Only for reading.
  std::string attributes_map;
  std::string publish_time;
};

struct MessageReading {
  PayloadFormat format;
  /// Its `format` is ignored. JSON and CSV need a schema, since none is inferred from a stream.
  ReadOptions read;
  EnvelopeFields fields;
  /// Messages are dated by `timestamp_attribute` if that is set, and else by their publish time.
  bool dated = false;
  std::string timestamp_attribute;
};

struct MessageWriting {
  PayloadFormat format;
  char delimiter = ',';
  /// The attributes are left out of the payload. So is the key, if the payload is one field.
  EnvelopeFields fields;
};

}  // namespace millrace
