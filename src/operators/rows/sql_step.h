#pragma once

#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Runs a SELECT whose tables are the inputs, under `names`. A lone input is also PCOLLECTION.
///
/// A query that makes each row from one row runs as the rows come, like Filter and MapToFields.
/// Any other runs over all the rows of each window, whenever the window fires.
Transform plan_sql(const std::string& step, const std::vector<Shape>& inputs,
                   const std::vector<std::string>& names, const std::string& query);

}  // namespace millrace
