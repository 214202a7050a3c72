#pragma once

#include <vector>

#include "io/bigquery/table_api.h"
#include "io/reruns/rerun_rules.h"

namespace millrace::bigquery {

/// What earlier runs have put in a table, for the rules on rerunning. A dataset keeps this in its
/// table `millrace_inputs`, which only bounded jobs write.
class Records {
 public:
  Records(TableApi& api, TableId table);

  bool table_has_rows();
  std::vector<TakenInput> inputs();

  /// Makes way for a run's first rows. Doing so again, before they land, does no harm.
  void begin_run(const SinkContext& run, bool truncates);

 private:
  void truncate_once(const std::string& run_id);

  TableApi* api_;
  TableId table_;
  TableId inputs_;
};

}  // namespace millrace::bigquery
