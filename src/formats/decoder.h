#pragma once

#include <memory>

#include "formats/read_options.h"
#include "graph/source.h"

namespace millrace {

/// How many readable bytes, of any value, must follow each record given to a Decoder.
inline constexpr std::size_t kRecordPadding = 64;

/// Turns records into rows. It knows nothing of where they came from or how they were told apart,
/// so a record may as well be a broker's message as a file's line. Safe on any thread.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Each of the origin's records becomes a row or a failure.
  virtual Decoded decode(Origin origin) const = 0;
};

class UnknownNames;

/// What all the decoders of one source share.
struct Decoding {
  /// `read.schema` is set, whether `was_inferred` or not. Throws PipelineError.
  Decoding(ReadOptions read, bool was_inferred);

  /// What the ledger calls the count of a field that the schema lacks.
  std::string unknown_label(const std::string& path) const;

  ReadOptions options;
  bool inferred;
  UnknownFields unknown_fields;
  /// Of the rows: the declared schema widened, then any columns for unknown fields and the file.
  SchemaPtr schema;
  /// The declared fields as one record, and that record widened.
  std::shared_ptr<arrow::Field> record;
  TypePtr widened_record;
  std::shared_ptr<UnknownNames> unknown_names;
};

/// A record is one object.
std::unique_ptr<Decoder> make_json_decoder(Decoding decoding);
/// A record is the value of the schema's one field.
std::unique_ptr<Decoder> make_text_decoder(Decoding decoding);

}  // namespace millrace
