#pragma once

#include <string_view>
#include <vector>

#include "data/row_codec.h"
#include "graph/operator.h"
#include "operators/grouping/grouping.h"

namespace millrace {

/// Gathers the encoded rows of many panes into batches.
class PaneWriter {
 public:
  /// What goes beside each row of a pane.
  struct Label {
    Window window;
    Pane pane;
    /// What a later step judges the rows late against.
    Timestamp watermark;
  };

  explicit PaneWriter(const GroupingPlan& plan);

  void write(std::string_view rows, std::int64_t count, const Label& label, Output& out);
  void flush(Output& out);

 private:
  const GroupingPlan& plan_;
  RowDecoder decoder_;
  std::size_t bytes_ = 0;
  std::vector<Timestamp> event_times_;
  std::vector<Timestamp> watermarks_;
  std::vector<Window> windows_;
  std::vector<Pane> panes_;
};

}  // namespace millrace
