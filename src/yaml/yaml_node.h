#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "yaml/yaml_text.h"

namespace millrace {

/// What a Config refers to. An alias shares its anchor's node.
struct YamlNode {
  using Ptr = std::shared_ptr<const YamlNode>;
  enum class Form : std::uint8_t { null, scalar, list, map };
  struct Member {
    Ptr key;
    Ptr value;
  };
  /// Where in `text` a variable's value went.
  struct Filling {
    std::size_t start;
    std::size_t size;
  };

  Form form = Form::null;
  std::shared_ptr<const YamlText> file;
  std::size_t offset = 0;

  std::string text;
  /// It is unquoted and has no variable, so it may spell a number or a boolean.
  bool plain = false;
  std::vector<Filling> fillings;
  /// A variable in it that was given no value. Only reading such a scalar is an error.
  std::string unset_variable;

  std::vector<Ptr> items;
  std::vector<Member> members;

  /// Points at the place inside this node where `culprit` is written, or else at its start.
  [[noreturn]] void fail(std::string_view problem, std::string_view culprit = {}) const;
};

}  // namespace millrace
