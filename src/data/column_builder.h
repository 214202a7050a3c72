#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "data/types.h"

namespace millrace {

/// Bytes that become an Arrow buffer without a copy.
class GrowingBuffer {
 public:
  /// This one is never used.
  GrowingBuffer() = default;
  explicit GrowingBuffer(std::size_t expected);

  void append(const void* bytes, std::size_t count) {
    if (std::cmp_greater(count, limit_ - end_)) [[unlikely]] {
      grow(count);
    }
    char* const at = end_;
    end_ += count;
    std::memcpy(at, bytes, count);
  }

  template <class T>
  const T* values() const {
    return reinterpret_cast<const T*>(begin_);
  }
  std::size_t size() const { return end_ - begin_; }
  void truncate(std::size_t size) { end_ = begin_ + size; }
  std::shared_ptr<arrow::Buffer> finish();

 private:
  void grow(std::size_t count);

  std::shared_ptr<arrow::ResizableBuffer> buffer_;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

/// Builds the column for one declared field. It is faster than Arrow's builders and can take rows
/// back, which lets a decoder write each value as it meets it and undo a record that turns out to
/// be broken.
class ColumnBuilder {
 public:
  /// `stored` is the type of the column, which may be wider than the one declared.
  ColumnBuilder(std::shared_ptr<arrow::Field> declared, TypePtr stored, std::size_t expected_rows);
  ColumnBuilder(const std::shared_ptr<arrow::Field>& field, std::size_t expected_rows);

  const arrow::Field& declared() const { return *declared_; }
  Kind kind() const { return kind_; }
  bool required() const { return required_; }
  /// It is declared as JSON, and holds any value as text.
  bool holds_json() const { return holds_json_; }
  std::uint32_t size() const { return size_; }
  /// A record's fields, or a list's one column of items.
  std::vector<ColumnBuilder>& children() { return children_; }

  /// `T` is what Arrow stores for the kind, or bool.
  template <class T>
  void append(T value) {
    values_.append(&value, sizeof value);
    ++size_;
  }
  void append_text(std::string_view text) {
    text_.append(text.data(), text.size());
    append(static_cast<std::int32_t>(text_.size()));
  }
  void append_null() {
    null_rows_.push_back(size_);
    append_blank();
  }
  /// Each child has been given its value.
  void end_record() { ++size_; }
  /// The child has been given the items.
  void end_list() { append(static_cast<std::int32_t>(children_.front().size())); }

  /// Keeps the first `rows`, and takes back any unfinished record or list.
  void truncate(std::uint32_t rows);

  /// Throws JobError if there is too much text for one column.
  std::shared_ptr<arrow::ArrayData> finish() { return finish_within(nullptr); }

 private:
  void append_blank();
  /// `record_validity` is that of the record which this is a field of, or null for no NULLs.
  std::shared_ptr<arrow::ArrayData> finish_within(
      const std::shared_ptr<arrow::Buffer>& record_validity);

  bool has_bytes() const { return kind_ == Kind::text || kind_ == Kind::bytes; }
  bool has_offsets() const { return has_bytes() || kind_ == Kind::list; }

  std::shared_ptr<arrow::Field> declared_;
  TypePtr type_;
  Kind kind_;
  bool required_;
  bool holds_json_;
  std::uint32_t size_ = 0;
  /// The values, or the offsets of text and lists.
  GrowingBuffer values_;
  GrowingBuffer text_;
  /// Ascending. Listing them spares every other value the work on a bitmap. The fields of a NULL
  /// record do not list it, and share its bitmap.
  std::vector<std::uint32_t> null_rows_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace millrace
