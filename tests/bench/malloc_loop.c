/* Prints the nanoseconds of thread time that one malloc and its free take, at best. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 10
#define PAIRS 100000

static double thread_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(void) {
  double best = 1e18;
  for (int round = 0; round < ROUNDS; round++) {
    double began = thread_ns();
    for (int i = 0; i < PAIRS; i++) {
      void *volatile block = malloc(64);
      free(block);
    }
    double each = (thread_ns() - began) / PAIRS;
    best = each < best ? each : best;
  }
  printf("%f\n", best);
  return 0;
}
