#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "data/batch.h"

namespace millrace {

enum class Failure : std::uint8_t {
  malformed,  // the bytes are not a record of the format
  invalid,    // the record breaks its schema or a rule
  error,      // an expression or the user's code failed on it
  late,       // its window has closed for good
  rejected,   // a sink would not take it
};

inline constexpr auto kFailureNames =
    std::to_array<std::string_view>({"malformed", "invalid", "error", "late", "rejected"});

/// Why one row of a batch goes no further.
struct Rejection {
  RowId row;
  Failure kind;
  std::string reason;
};

/// The shape of a dead letter. Given the type of the failed row, it is the shape of a step's
/// `error_handling` output, where `element` stays typed and Beam's `msg` and `stack` are added.
SchemaPtr dead_letter_schema(const SchemaPtr& typed_element = nullptr);

/// One letter for each rejection, in the shape `schema`. A batch with no columns stands for
/// records that never became rows, whose `element` is NULL.
Batch make_dead_letters(const SchemaPtr& schema, std::string_view step, const Batch& batch,
                        std::span<const Rejection> rejections, Timestamp now);

}  // namespace millrace
