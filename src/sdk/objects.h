#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "data/row_codec.h"
#include "millrace/detail/reflect.h"

// Moves users' objects in and out of columns, one column at a time. A struct is a row with a
// column for each field. Any other type is a row of one column, written under the name `element`.

namespace millrace::detail {

/// Objects of one type side by side. They are overwritten, not destroyed, so that their strings
/// and vectors keep their memory.
class Objects {
 public:
  explicit Objects(const Type& type) : type_(&type), first_(nullptr, type.destroy_array) {}

  void reserve(std::size_t count);
  std::size_t capacity() const { return capacity_; }
  void* operator[](std::size_t index) const {
    return static_cast<char*>(first_.get()) + index * type_->size;
  }
  const Type& type() const { return *type_; }

 private:
  const Type* type_;
  std::unique_ptr<void, void (*)(void*)> first_;
  std::size_t capacity_ = 0;
};

/// Whether fields that are not std::optional are marked as required, which sources enforce.
enum class Required : bool { no, yes };

TypePtr column_type_of(const Type& type, Required required = Required::no);
SchemaPtr schema_of(const Type& type, Required required = Required::no);

ArrayPtr to_column(const Type& type, const void* first, std::size_t count);
/// `schema` has the types of schema_of(type), under any names.
ColumnsPtr to_columns(const Type& type, const SchemaPtr& schema, const void* first,
                      std::size_t count);

/// One object as JSON.
std::string to_json(const Type& type, const void* object);

/// How a type is stored, in words.
std::string layout_of(const Type& type);

/// Fills objects from the rows of one schema.
class ObjectReader {
 public:
  /// Which column a value comes from.
  struct Binding {
    const Type* type;
    /// As a message names it: "geo.lat".
    std::string path;
    std::size_t offset = 0;
    int column = 0;
    int decimal_scale = 0;
    std::vector<Binding> children;
  };
  /// A row that does not fit the type, by its place among those read.
  struct Misfit {
    std::size_t index;
    std::string reason;
  };

  /// Fields match columns by name, and other columns are left out. Throws PipelineError.
  ObjectReader(const Type& type, const arrow::Schema& schema);

  /// Overwrites as many objects as there are rows. Misfits ascend, with one for a row at most.
  std::vector<Misfit> read(const RowEncoder& columns, std::span<const RowId> rows,
                           void* first) const;

  /// Overwrites the first objects, making room for them.
  std::vector<Misfit> read_all(const ColumnsPtr& columns, Objects& objects) const;

  const Type& type() const { return *type_; }

 private:
  const Type* type_;
  std::vector<Binding> bindings_;
};

/// A batch as objects, converted a block at a time so that they are still in cache when used.
class Elements {
 public:
  static constexpr std::size_t kBlockSize = 128;

  /// The reader must outlive it.
  explicit Elements(const ObjectReader& reader, std::size_t block_size = kBlockSize);

  /// The columns and the rows must outlive the calls of at().
  void start(RowEncoder columns, std::span<const RowId> rows);

  /// The object of `rows[index]`, or null if it does not fit. The index may not go back.
  const void* at(std::size_t index) {
    if (index >= end_) convert_from(index);
    return misfits_.empty() || misfit(index) == nullptr ? block_[index - first_] : nullptr;
  }
  /// Why at() has just given null.
  const std::string* misfit(std::size_t index) const;

 private:
  void convert_from(std::size_t index);

  const ObjectReader* reader_;
  Objects block_;
  std::optional<RowEncoder> columns_;
  std::span<const RowId> rows_;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::vector<ObjectReader::Misfit> misfits_;
};

}  // namespace millrace::detail
