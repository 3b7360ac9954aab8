/* Defines malloc itself, so no library sees its markers. Its allocator writes a log. */
#include "host.h"

void *__libc_malloc(size_t size);

static __thread int inside;

void *malloc(size_t size) {
  CHECK(!inside++);
  CHECK(write(1, "", 0) == 0);
  void *block = __libc_malloc(size);
  inside--;
  return block;
}

int main(void) {
  mark(100);
  mark_in_child(100);
  return report(0);
}
