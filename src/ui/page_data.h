#pragma once

#include <span>
#include <string>

#include "ui/diagnosis.h"
#include "ui/letter_tally.h"
#include "ui/monitor.h"
#include "ui/ui.h"

namespace millrace::ui {

// What the page's scripts ask for, as JSON. Times are milliseconds since 1970.

/// What never changes: the job's name and its graph.
std::string plan_json(const WatchedJob& job, std::string_view process);

struct View {
  /// Tells a page that the job has been started again, perhaps with another graph.
  std::string_view process;
  Trend trend;
  Diagnosis diagnosis;
  std::vector<Point> points;
  std::vector<LetterTally::Group> letters;
};
std::string view_json(const View& view);

/// The first few entries of a step's state. The job pauses meanwhile. Throws PipelineError.
std::string open_windows_json(LocalRunner& runner, std::string_view step);

}  // namespace millrace::ui
