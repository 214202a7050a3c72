#include "sdk/side_table.h"

#include <arrow/record_batch.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "host/log.h"
#include "io/lookup/open_table.h"
#include "sdk/objects.h"

namespace millrace::detail {
namespace {

struct HashText {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return hash_bytes(text); }
};

class IndexedRows final : public SideRows {
 public:
  IndexedRows(Objects objects, std::size_t count, const SideTable::KeyOf& key_of)
      : objects_(std::move(objects)), count_(count), index_(count) {
    for (std::size_t i = 0; i < count; ++i) index_.try_emplace(key_of(objects_[i]), objects_[i]);
  }

  Type::Items all() const override { return {objects_[0], count_}; }
  const void* find(std::string_view key) const override {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : found->second;
  }

 private:
  Objects objects_;
  std::size_t count_;
  boost::unordered_flat_map<std::string, const void*, HashText, std::equal_to<>> index_;
};

}  // namespace

SideTable::SideTable(const TableSource& source, const Type& record, KeyOf key_of)
    : table_({source.path, table_opener(source.path, source.query), source.refresh,
              schema_of(record)}),
      path_(source.path),
      record_(&record),
      key_of_(std::move(key_of)) {}

std::shared_ptr<const SideRows> SideTable::rows(Timestamp now) {
  const std::scoped_lock lock(mutex_);
  ColumnsPtr columns = table_.rows(now);
  if (columns == read_) return rows_;
  Objects objects(*record_);
  const auto misfits = ObjectReader(*record_, *columns->schema()).read_all(columns, objects);
  if (misfits.empty()) {
    rows_ = std::make_shared<IndexedRows>(std::move(objects), columns->num_rows(), key_of_);
  } else {
    const std::string problem = message("cannot use row {} of the lookup table in {}: {}",
                                        misfits[0].index + 1, path_, misfits[0].reason);
    if (!rows_) throw JobError(problem);
    notice(problem + ". Its last reading serves until the next refresh.");
  }
  read_ = std::move(columns);
  return rows_;
}

std::shared_ptr<SideTable> open_side_table(const TableSource& source, const Type& record,
                                           SideTable::KeyOf key_of) {
  return std::make_shared<SideTable>(source, record, std::move(key_of));
}

}  // namespace millrace::detail
