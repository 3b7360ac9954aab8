/* The limit: reading the cycle counter, and nothing else. */
#include <ctftrace.h>

#define EVENT_W(i) __asm__ volatile("" : : "r"(ctftrace_cycles_()))
#include "loop.h"

int main(int argc, char **argv) {
  return bench_main(argc, argv, NULL);
}
