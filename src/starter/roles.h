#pragma once

#include <optional>
#include <string>

#include "millrace/time.h"
#include "starter/sample.h"

namespace millrace {

// Guesses at what a sample's fields are for, from their names and values.

/// What its files are called, as a name for a table: "data/Orders 2026.csv" gives "orders_2026",
/// and "orders/2026/01.csv" gives "orders".
std::string subject_of(const Sample& sample);

/// Reads the sample again if any of its integers are times since 1970.
void declare_epoch_times(Sample& sample);

struct TimeGuess {
  std::string field;
  /// The furthest that a row is behind one before it.
  Duration disorder{0};
};
std::optional<TimeGuess> guess_event_time(const Sample& sample);

/// A field that is equal only in rows that are equal throughout.
struct IdGuess {
  std::string field;
  std::int64_t repeats = 0;
  /// Enough to drop rows by. A customer's id, say, may only happen not to recur in the sample.
  bool is_sure = false;
};
std::optional<IdGuess> guess_id(const Sample& sample);

/// The field that holds the records, if the sample is one JSON object around a list of them, as
/// `{"data": [...]}` is. Otherwise null.
std::shared_ptr<arrow::Field> guess_wrapped_list(const Sample& sample);

}  // namespace millrace
