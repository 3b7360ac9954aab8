/* Writes numbered events. Each argument is a step, and so is each line of input after a `-`:
 * a number of events, `threads N` (four threads, N each), `kinds`, `large` or `snapshot`. */
#include <ctftrace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, LARGE = 20000 };

TRACE_ENUM(colour, u8, (red, 0), (green, 1), (other, 2, 255));
TRACE_STRUCT(point, (i16, x), (be32, y));
TRACE_EVENT(t, number, (u32, n), (u64, noise), (string, word));
TRACE_EVENT(t, kinds, (ubits(3), few), (ibits(9), some), (enumeration(colour), colour),
            (structure(point), at), (sequence(u16), list), (optional(u64), maybe), (f32, narrow),
            (chars(8), tag), (sized_string, text));
TRACE_EVENT(t, aligned, (u8, small), (aligned(u64, 8), wide));
TRACE_EVENT(t, large, (bytes, data));

static uint32_t next_number;

static uint64_t noise_of(uint64_t n) {
  n = (n + 1) * 0x9e3779b97f4a7c15;
  return (n ^ n >> 29) * 0xbf58476d1ce4e5b9;
}

static void *write_numbers(void *count) {
  for (uintptr_t i = 0; i < (uintptr_t)count; i++) {
    uint32_t n = __atomic_fetch_add(&next_number, 1, __ATOMIC_RELAXED);
    TRACE(t, number, n, noise_of(n), "confidential");
  }
  return NULL;
}

static void write_from_threads(uintptr_t count) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    if (pthread_create(&threads[i], NULL, write_numbers, (void *)count) != 0)
      abort();
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

static void write_kinds(void) {
  const struct trace_point at = {-3, 0x01020304};
  const uint16_t list[] = {1, 2, 3};
  const uint64_t maybe = 77, *absent = NULL;
  TRACE(t, kinds, 5, -200, 1, &at, list, 3, &maybe, 1.5f, "tag", "text", 4);
  TRACE(t, kinds, 0, 255, 9, &at, list, 0, absent, -0.25f, "12345678", "", 0);
  TRACE(t, aligned, 1, UINT64_MAX);
}

static void write_large(void) {
  static uint8_t data[LARGE];
  for (size_t i = 0; i < sizeof data; i++)
    data[i] = noise_of(i) >> 56;
  TRACE(t, large, data, sizeof data);
}

static void take_step(const char *step) {
  if (strncmp(step, "threads", 7) == 0)
    write_from_threads(strtoul(step + 7, NULL, 10));
  else if (strncmp(step, "kinds", 5) == 0)
    write_kinds();
  else if (strncmp(step, "large", 5) == 0)
    write_large();
  else if (strncmp(step, "snapshot", 8) == 0)
    ctftrace_snapshot();
  else
    write_numbers((void *)strtoul(step, NULL, 10));
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    take_step(argv[i]);
    for (char line[64]; strcmp(argv[i], "-") == 0 && fgets(line, sizeof line, stdin);) {
      take_step(line);
      ctftrace_flush();
      puts("done");
      fflush(stdout);
    }
  }
  return 0;
}
