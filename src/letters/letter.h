#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/letter_store.h"

namespace millrace {

/// A dead letter, read back. See dead_letter_schema().
struct Letter {
  LetterId id = 0;
  std::string step;
  std::string kind;
  std::string reason;
  std::optional<std::string> raw;
  std::optional<std::string> element;
  std::optional<std::string> source;
  std::optional<std::int64_t> position;
  Timestamp failed_at;
};

/// Which letters a command is about. What is empty matches all.
struct LetterFilter {
  std::string step;
  std::string kind;
  /// Part of the reason.
  std::string reason;
  /// Part of `raw` or `element`.
  std::string contains;

  bool matches(const Letter& letter) const;
};

/// Throws PipelineError, with the mend, if the graph's letters go where they cannot be read back.
const LetterStore& require_letter_store(const Graph& graph);

/// Hands over the letters that match, oldest first and some thousands at a time.
void read_letters(const LetterStore& store, const LetterFilter& filter,
                  const std::function<void(const std::vector<Letter>&)>& take);

/// The member `raw`, as text. If the bytes are not UTF-8 it is null, and `raw_base64` follows.
std::string raw_json(const std::optional<std::string>& raw);

/// One line.
std::string letter_json(const Letter& letter);

}  // namespace millrace
