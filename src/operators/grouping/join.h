#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

struct JoinInput {
  struct Field {
    std::string name;
    std::string from;
  };

  Shape shape;
  /// For messages.
  std::string name;
  /// Of the same types in every input.
  std::vector<std::string> key;
  /// Its rows are emitted even if another input has no match, with NULL for that input's fields.
  /// A left join sets this on the first input, and a full join on all.
  bool outer = false;
  /// What it gives to the output. By default, every field.
  std::optional<std::vector<Field>> fields;
};

std::vector<JoinInput::Field> fields_of(const JoinInput& input);

/// Joins the rows that share a key and a window. A key with a NULL in it matches nothing. A key
/// field that several inputs give under one name appears once, as with SQL's USING.
Transform plan_join(const std::string& step, const std::vector<JoinInput>& inputs);

}  // namespace millrace
