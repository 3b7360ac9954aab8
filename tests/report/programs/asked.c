/* A little of everything that `query` has a table for. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "ctftrace.h"

TRACE_EVENT(app, step, (i32, request));
TRACE_EVENT(app, odd, (i32, n), (u64, value), (string, text), (i32, pid));

static void *volatile kept;

static __attribute__((noinline)) void make_block(void) {
  kept = malloc(1000);
  free(kept);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void descend(int depth) {
  TRACE_FUNCTION();
  if (depth)
    descend(depth - 1);
}

static void *serve(void *argument) {
  for (int i = 0; i < 50; i++) {
    TRACE_SCOPE(app, request, (string, url, i % 5 ? "/fast" : "/slow"), (u64, key, UINT64_MAX));
    for (int step = 0; step <= i % 3; step++)
      TRACE(app, step, i);
    make_block();
  }
  return argument;
}

int main(void) {
  static const uint64_t values[] = {
      1, INT64_MAX, UINT64_C(1) << 63, UINT64_C(10000000000000000001), UINT64_MAX - 1, UINT64_MAX};
  static const char *const texts[] = {
      "=1+1", "007", "a\"b,c\nd", "'); DROP TABLE x; --", "18446744073709551615", ""};
  for (int i = 0; i < 6; i++)
    TRACE(app, odd, i, values[i], texts[i], -i);
  TRACE_LOG(warning, app, "retry %d", 3);
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, serve, NULL);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  descend(3);
  int from = open("first", O_RDWR | O_CREAT, 0600), to = open("second", O_WRONLY | O_CREAT, 0600);
  if (write(from, "12345", 5) != 5 || copy_file_range(from, &(off64_t){1}, to, NULL, 4, 0) != 4)
    return 1;
  while (clock() < CLOCKS_PER_SEC / 10)
    for (volatile int i = 0; i < 100000; i++) {
    }
  return 0;
}
