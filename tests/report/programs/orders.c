/* One of each thing that the page shows. With "more" it allocates more in pack() and less in
 * label(); with "crash" it fills its ring and aborts; with "tree" it has very many stacks;
 * with "drop" it stops its recorder for a while. */
#include <ctftrace.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef DEPTH
#define DEPTH 14
#endif
#define APART static __attribute__((noinline))

static void *volatile kept;
static int has_more;

APART void wrap(size_t size) {
  kept = malloc(size);
  free(kept);
}

APART void pack(void) {
  wrap(has_more ? 3 << 20 : 1 << 20);
}

APART void label(void) {
  wrap(has_more ? 1 << 10 : 1 << 16);
}

APART void weigh(void) {
  struct timespec used;
  do {
    for (volatile int i = 0; i < 100000; i++)
      continue;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  } while (used.tv_sec == 0 && used.tv_nsec < 60000000);
}

APART void *ship(void *unused) {
  pthread_setname_np(pthread_self(), "shipper");
  {
    TRACE_SCOPE(shop, ship, (string, to, "<b>Oslo</b>"));
    TRACE_FLOW(42);
    pack();
    label();
    weigh();
    close(open("/no/such/label", O_RDONLY));
    TRACE_LOG(warning, shop, "no label for order %d", 42);
  }
  TRACE_ASYNC_END(shop, order, 42, (i32, price, 7));
  return unused;
}

APART void xmalloc(size_t size) {
  wrap(size);
}

APART void right(unsigned path, int depth);

APART void left(unsigned path, int depth) {
  if (depth)
    (path >> --depth & 1 ? left : right)(path, depth);
  else
    xmalloc(1 + path % 7);
}

APART void right(unsigned path, int depth) {
  if (depth)
    (path >> --depth & 1 ? left : right)(path, depth);
  else
    wrap(9);
}

/* The end of the inner scope is dropped, and that of the outer one is not. */
static int drop(void) {
  TRACE_SCOPE(shop, day);
  {
    TRACE_SCOPE(shop, rush);
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < 100000; i++)
      TRACE_INSTANT(shop, knock);
  }
  kill(getppid(), SIGCONT);
  return ctftrace_flush();
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  has_more = !strcmp(mode, "more");
  if (!strcmp(mode, "drop"))
    return drop();
  if (!strcmp(mode, "tree")) {
    for (unsigned path = 0; path < 1 << DEPTH; path++)
      left(path, DEPTH);
    return 0;
  }
  for (int i = 0; !strcmp(mode, "crash"); i++) {
    TRACE_INSTANT(shop, tick, (i32, number, i));
    if (i == 100000)
      abort();
  }
  pthread_t shipper;
  TRACE_ASYNC_BEGIN(shop, order, 42, (string, item, "tea"));
  {
    TRACE_SCOPE(shop, take);
    TRACE_FLOW(42);
    TRACE_LOG(info, shop, "took order %d", 42);
  }
  pthread_create(&shipper, NULL, ship, NULL);
  return pthread_join(shipper, NULL);
}
