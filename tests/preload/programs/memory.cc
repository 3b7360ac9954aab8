/* Allocates in every way. Each block has a size of its own, from 9001 up, or for the short form
 * of an event, from 91. */
#include <cstdint>
#include <malloc.h>
#include <new>
#include <sys/mman.h>

#include "tests/preload/hosts/host.h"

static void *volatile kept;

static void *keep(void *block) {
  kept = block;
  return kept;
}

extern "C" __attribute__((noinline)) void allocate_objects() {
  const auto wide = std::align_val_t(256);
  operator delete(keep(operator new(9011)));
  operator delete[](keep(operator new[](9012)));
  operator delete(keep(operator new(9013, std::nothrow)), std::nothrow);
  operator delete[](keep(operator new[](9014, wide)), wide);
  operator delete[](keep(operator new[](9015, wide, std::nothrow)), wide, std::nothrow);
  keep(nullptr);
}

int main() {
  void *block = nullptr;
  free(keep(realloc(keep(malloc(9001)), 9002)));
  free(keep(reallocarray(keep(calloc(1, 9003)), 1, 9004)));
  CHECK(posix_memalign(&block, 64, 9005) == 0);
  free(block);
  free(keep(aligned_alloc(2, 9006)));
  free(keep(memalign(128, 9007)));
  free(keep(valloc(9008)));
  keep(pvalloc(9009)); /* jemalloc has none, and could not free glibc's. */
  CHECK(marker_malloc(SIZE_MAX - 9010) == nullptr);
  allocate_objects();
  free(keep(realloc(keep(calloc(1, 91)), 92)));
  operator delete(keep(operator new(93)));
  block = mmap(nullptr, 9016, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(munmap(mremap(block, 9016, 9017, MREMAP_MAYMOVE), 9017) == 0);
  return 0;
}
