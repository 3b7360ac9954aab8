/* Its allocator stays locked from its first fork handler to its last, as jemalloc's does.
 * A guest's handler runs in between, and must not allocate: nor start a thread, which does. */
#include "host.h"

void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);

static volatile int locked;
static __thread volatile int is_holder;

/* The holder would wait for ever. */
static void pass_lock(void) {
  CHECK(!is_holder);
  while (locked)
    sched_yield();
}

void *calloc(size_t count, size_t size) {
  pass_lock();
  return __libc_calloc(count, size);
}

void free(void *block) {
  pass_lock();
  __libc_free(block);
}

static void lock(void) {
  locked = is_holder = 1;
}

static void unlock(void) {
  locked = is_holder = 0;
}

int main(void) {
  CHECK(pthread_atfork(lock, unlock, unlock) == 0);
  mark(100);
  mark_in_child(100);
  return report(200);
}
