/* An allocator that builds each function on another, with sizes of its own. */
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>

alignas(4096) static char arena[512 << 20];
static size_t used;

extern "C" {
void *memalign(size_t alignment, size_t size) noexcept {
  if (size > 16 << 20)
    return nullptr;
  char *start = arena + __atomic_fetch_add(&used, size + alignment + 16, __ATOMIC_RELAXED);
  char *block = start + 16 + -(uintptr_t)(start + 16) % alignment;
  memcpy(block - sizeof size, &size, sizeof size);
  return block;
}

void *malloc(size_t size) noexcept {
  return memalign(16, size + 1);
}

void free(void *) noexcept {}

void *calloc(size_t count, size_t size) noexcept {
  return malloc(count * size);
}

void *realloc(void *old, size_t size) noexcept {
  size_t had = 0;
  void *block = malloc(size);
  if (old && block) {
    memcpy(&had, (char *)old - sizeof had, sizeof had);
    memcpy(block, old, had < size ? had : size);
    free(old);
  }
  return block;
}

int posix_memalign(void **block, size_t alignment, size_t size) noexcept {
  *block = memalign(alignment, size);
  return 0;
}
}

void *operator new(size_t size) {
  char *block = (char *)malloc(size + 16);
  return block ? block + 16 : throw std::bad_alloc();
}

void operator delete(void *block) noexcept {
  free((char *)block - 16);
}

void operator delete(void *block, size_t) noexcept {
  operator delete(block);
}
