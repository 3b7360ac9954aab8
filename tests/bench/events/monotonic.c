/* The limit with the monotonic clock: reading it, and nothing else. */
#define EVENT_W(i) clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0})
#include "loop.h"

int main(int argc, char **argv) {
  return bench_main(argc, argv, NULL);
}
