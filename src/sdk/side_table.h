#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "millrace/side_input.h"
#include "operators/rows/lookup_table.h"

namespace millrace::detail {

/// A lookup table as objects, indexed by a key. Every thread shares it.
class SideTable {
 public:
  using KeyOf = std::function<std::string(const void*)>;

  SideTable(const TableSource& source, const Type& record, KeyOf key_of);

  /// Throws JobError if the first reading fails or does not fit the type.
  std::shared_ptr<const SideRows> rows(Timestamp now);

 private:
  LookupTable table_;
  std::string path_;
  const Type* record_;
  KeyOf key_of_;

  std::mutex mutex_;
  ColumnsPtr read_;
  std::shared_ptr<const SideRows> rows_;
};

}  // namespace millrace::detail
