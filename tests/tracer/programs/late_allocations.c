/* Built with ASan. Prints how many allocations other threads made in all, and how many of those
 * were still going on when main began, where a raw clone would copy the allocator's lock. */
#include <ctftrace.h>
#include <stdio.h>
#include <unistd.h>

static int began, made, late;

void __sanitizer_malloc_hook(const volatile void *block, size_t size);
void __sanitizer_malloc_hook(const volatile void *block, size_t size) {
  (void)block, (void)size;
  if (gettid() == getpid())
    return;
  usleep(20000);
  __atomic_add_fetch(&made, 1, __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&late, __atomic_load_n(&began, __ATOMIC_SEQ_CST), __ATOMIC_SEQ_CST);
}

int main(void) {
  __atomic_store_n(&began, 1, __ATOMIC_SEQ_CST);
  TRACE_PRINTF("began");
  ctftrace_flush();
  printf("%d %d\n", __atomic_load_n(&made, __ATOMIC_SEQ_CST),
         __atomic_load_n(&late, __ATOMIC_SEQ_CST));
  return 0;
}
