#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/csv.h"
#include "formats/decoder.h"
#include "formats/framer.h"

namespace millrace {

/// The first bytes of a file.
struct Head {
  /// For messages.
  std::string_view name;
  std::string_view bytes;
  /// They are all that it will ever have.
  bool complete = false;
};

/// How the records of one JSON, CSV or text file lie in it.
struct Layout {
  /// What comes before the first record: a byte-order mark, titles, a header.
  std::size_t header_bytes = 0;
  std::int64_t header_lines = 0;
  std::shared_ptr<const Framer> framer;
  std::optional<CsvHeader> csv;
};

/// Nothing if it must see more of the file. `declared` is the schema unless that was inferred.
/// Throws JobError if the file is plainly of another kind.
std::optional<Layout> find_layout(const Head& head, const ReadOptions& options,
                                  const arrow::Schema* declared);

std::unique_ptr<Decoder> make_decoder(const Decoding& decoding, const Layout& layout);

}  // namespace millrace
