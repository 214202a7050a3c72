#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace millrace {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(void* memory) const;
};

/// Zeroed memory straight from the system, in huge pages where it has them.
std::unique_ptr<void, Unmap> map_zeroed(std::size_t bytes);

/// A fixed array for tables that are read at random, where small pages would miss the TLB on every
/// lookup. Its memory goes back to the system as soon as it is freed.
template <class T>
class ZeroedArray {
 public:
  explicit ZeroedArray(std::size_t size) : memory_(map_zeroed(size * sizeof(T))), size_(size) {}

  T& operator[](std::size_t index) const { return static_cast<T*>(memory_.get())[index]; }
  std::span<T> elements() const { return {static_cast<T*>(memory_.get()), size_}; }
  std::size_t size() const { return size_; }

 private:
  std::unique_ptr<void, Unmap> memory_;
  std::size_t size_;
};

}  // namespace millrace
