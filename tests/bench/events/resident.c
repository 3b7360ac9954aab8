/* Prints the resident KiB that each of 100 live threads adds, after 100 events. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ctftrace.h>

enum { THREADS = 100 };
static pthread_barrier_t written;

static double resident_kib(void) {
  char line[256];
  double size = 0;
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  while (file && fgets(line, sizeof line, file))
    if (!strncmp(line, "Rss:", 4))
      size = strtod(line + 4, NULL);
  if (!file || fclose(file))
    abort();
  return size;
}

static void *write_little(void *unused) {
  for (uint32_t i = 0; i < 100; i++)
    TRACE_INSTANT(bench, w, (u32, a, i), (u64, b, i));
  pthread_barrier_wait(&written);
  pause();
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&written, NULL, THREADS + 1);
  double before = resident_kib();
  for (int i = 0; i < THREADS; i++)
    pthread_create(&thread, NULL, write_little, NULL);
  pthread_barrier_wait(&written);
  printf("%f\n", (resident_kib() - before) / THREADS);
  return 0;
}
