#pragma once

#include <cstddef>

#include "data/batch.h"

namespace millrace {

/// A step that makes several rows of one emits them in batches of about this size.
inline constexpr std::size_t kRowsPerBatch = 8192;

/// A column in the making, each of whose values is taken from another column or is NULL.
class Picks {
 public:
  void add(RowId source_row) {
    sources_.push_back(source_row);
    places_.push_back(size_++);
  }
  void add_null() { ++size_; }

  ArrayPtr from(const ArrayPtr& source) const;

 private:
  Rows sources_;
  Rows places_;
  RowId size_ = 0;
};

}  // namespace millrace
