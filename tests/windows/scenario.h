#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/memory/memory_source.h"
#include "millrace/windowing.h"

namespace millrace {

/// A script of one key's events, played through GroupByKey on the real engine. Times are seconds,
/// and each event's value is its time.
class Scenario {
 public:
  struct Firing {
    /// Which call caused it, from 0. The end of the input comes after them all.
    int action;
    Window window;
    Timestamp event_time;
    Pane pane;
    /// Ascending.
    std::vector<std::int64_t> values;
  };
  struct Outcome {
    std::vector<Firing> firings;
    std::int64_t late = 0;

    /// A line for each firing: "2: [0,60) on_time #1 last {10, 20}".
    std::vector<std::string> lines() const;
  };

  explicit Scenario(Windowing windowing) : windowing_(std::move(windowing)) {}

  Scenario& input(const std::vector<std::int64_t>& times);
  Scenario& watermark(std::int64_t time);
  Scenario& wait(Duration duration);
  /// As if a later step extracted `complete`.
  Scenario& read_last_pane();

  /// Also checks that the step holds nothing at the end.
  Outcome play() const;

 private:
  Windowing windowing_;
  std::vector<Script::Step> actions_;
  bool reads_last_pane_ = false;
};

inline Timestamp at_second(std::int64_t second) { return Timestamp(std::chrono::seconds(second)); }

}  // namespace millrace
