#pragma once

#include <string>
#include <string_view>

#include "millrace/program.h"
#include "sdk/objects.h"

namespace millrace::detail {

/// A user's struct of options, which starts with its defaults.
class OptionValues {
 public:
  /// `type` is null if there are no options.
  explicit OptionValues(const Type* type);

  std::span<const Type::Field> fields() const;
  /// Throws PipelineError if the value does not fit the field.
  void set(const Type::Field& field, std::string_view json);
  /// As a person reads it.
  std::string text(const Type::Field& field) const;
  const void* object() const { return object_ ? (*object_)[0] : nullptr; }

 private:
  std::optional<Objects> object_;
};

Help help_for(const About& about, const Type::Field& field);
/// The form of the value, whether or not it is optional.
Form form_within(const Type& type);

}  // namespace millrace::detail
