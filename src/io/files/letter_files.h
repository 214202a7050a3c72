#pragma once

#include <string>
#include <vector>

#include "graph/letter_store.h"
#include "io/files/output_names.h"
#include "io/files/output_place.h"

namespace millrace {

/// The dead letters that file sinks have left at one `path`. To remove some, a file is written
/// again without them and takes its place in one step.
class LetterFiles : public LetterStore {
 public:
  LetterFiles(const std::string& path, Encoding encoding);

  void read_letters(const OnLetters& on_letters) const final;
  void remove_letters(std::span<const LetterId> ids) const final;

 private:
  std::vector<std::string> letter_paths(OutputPlace& place) const;
  void read_file(const std::string& path, const OnLetters& on_letters) const;
  void rewrite_without(const std::string& path, std::span<const LetterId> ids,
                       OutputPlace& place) const;

  OutputNames letter_names_;
  Encoding letter_encoding_;
};

}  // namespace millrace
