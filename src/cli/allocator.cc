// Makes mimalloc the whole program's allocator, since conda-forge builds it without its override.
// One thread often frees what another allocated, which glibc does slowly. Sanitizers need their
// own.

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <mimalloc-new-delete.h>

extern "C" {
void* malloc(size_t size) { return mi_malloc(size); }
void* calloc(size_t count, size_t size) { return mi_calloc(count, size); }
void* realloc(void* block, size_t size) { return mi_realloc(block, size); }
void free(void* block) { mi_free(block); }
size_t malloc_usable_size(void* block) { return mi_usable_size(block); }
void* aligned_alloc(size_t alignment, size_t size) { return mi_aligned_alloc(alignment, size); }
void* memalign(size_t alignment, size_t size) { return mi_memalign(alignment, size); }
int posix_memalign(void** block, size_t alignment, size_t size) {
  return mi_posix_memalign(block, alignment, size);
}
}
#endif
