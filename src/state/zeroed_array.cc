#include "state/zeroed_array.h"

#include <new>

#include <sys/mman.h>

namespace millrace {

void Unmap::operator()(void* memory) const { munmap(memory, bytes); }

std::unique_ptr<void, Unmap> map_zeroed(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  // A page that is first read and then written would fault twice.
  madvise(memory, bytes, MADV_POPULATE_WRITE);
  return {memory, Unmap{bytes}};
}

}  // namespace millrace
