#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace millrace {

/// It comes with text pasted from a web page, and looks like a space, but YAML takes it for a
/// letter.
inline constexpr std::string_view kNoBreakSpace = "\u00A0";

/// A file as the user wrote it, before any variable is filled in, so it is safe to quote.
struct YamlText {
  std::string path;
  std::string content;

  /// "pipeline.yaml:12".
  std::string place(std::size_t offset) const;
  /// Throws a LocatedError that quotes the line at `offset` and underlines `width` bytes of it.
  [[noreturn]] void fail(std::size_t offset, std::size_t width, std::string_view problem) const;
};

/// Gives a file as UTF-8, with `\n` for every line end. Throws PipelineError.
std::shared_ptr<const YamlText> read_yaml_text(const std::string& path);
/// The same for text that is in no file. `path` is what messages call it.
std::shared_ptr<const YamlText> yaml_text_of(const std::string& path, std::string_view given);

}  // namespace millrace
