/* Links to an allocator of its own, which locks, maps and reads a file as it starts.
 * It must never be re-entered, nor be given a block that it did not make. */
#include "host.h"

#ifdef PLUGIN
#include <sys/mman.h>

#define ARENA (128 << 20)
#define HEADER 16

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static char *arena, *top;

size_t malloc_usable_size(void *block) {
  CHECK((char *)block > arena && (char *)block <= top);
  return *(size_t *)((char *)block - HEADER);
}

void *malloc(size_t size) {
  CHECK(pthread_mutex_lock(&lock) == 0);
  if (!arena) {
    close(open("/dev/null", O_RDONLY));
    top = arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  char *block = top + HEADER;
  top = block + (size + HEADER - 1) / HEADER * HEADER;
  CHECK(top < arena + ARENA);
  *(size_t *)(block - HEADER) = size;
  CHECK(pthread_mutex_unlock(&lock) == 0);
  return block;
}

void free(void *block) {
  if (block)
    malloc_usable_size(block);
}

void *calloc(size_t count, size_t size) {
  return marker_malloc(count * size + 1);
}

void *realloc(void *old, size_t size) {
  size_t kept = old ? malloc_usable_size(old) : 0;
  void *block = malloc(size);
  return old ? memcpy(block, old, kept < size ? kept : size) : block;
}
#else
#include <malloc.h>

static void *work(void *arg) {
  mark(100);
  return arg;
}

int main(void) {
  void *block = marker_malloc(13);
  CHECK(malloc_usable_size(block) == 13);
  join(start(work, NULL));
  mark_in_child(100);
  return report(200);
}
#endif
