/* Its allocator stays locked from its first fork handler to its last, as jemalloc's does.
 * A guest's handler runs in between, and must not allocate: nor start a thread, which does. */
#include "host.h"

void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);

static volatile int locked;

void *calloc(size_t count, size_t size) {
  CHECK(!locked);
  return __libc_calloc(count, size);
}

void free(void *block) {
  CHECK(!locked);
  __libc_free(block);
}

static void lock(void) {
  locked = 1;
}

static void unlock(void) {
  locked = 0;
}

int main(void) {
  CHECK(pthread_atfork(lock, unlock, unlock) == 0);
  mark(100);
  mark_in_child(100);
  return report(200);
}
