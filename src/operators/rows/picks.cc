#include "operators/rows/picks.h"

#include "sql/spread.h"

namespace millrace {

ArrayPtr Picks::from(const ArrayPtr& source) const {
  return sql::spread(take(source, sources_), places_, size_);
}

}  // namespace millrace
