#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace millrace {

/// An array that grows a page at a time: elements never move, and growing never doubles memory.
template <class T>
class PagedVector {
 public:
  static constexpr std::size_t kPageSize = 1024;

  T& operator[](std::size_t index) { return (*pages_[index / kPageSize])[index % kPageSize]; }
  const T& operator[](std::size_t index) const {
    return (*pages_[index / kPageSize])[index % kPageSize];
  }

  std::size_t capacity() const { return pages_.size() * kPageSize; }

  void reserve(std::size_t count) {
    while (capacity() < count) pages_.push_back(std::make_unique<Page>());
  }

  /// Frees the pages that the first `count` elements do not need.
  void release_from(std::size_t count) { pages_.resize((count + kPageSize - 1) / kPageSize); }

 private:
  using Page = std::array<T, kPageSize>;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace millrace
