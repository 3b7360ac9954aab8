/* The limit: reading the cycle counter, and nothing else. */
#include <ctftrace/inline.h>

#define EVENT_W(i) __asm__ volatile("" : : "r"(ctftrace_cycles_()))
#define EVENT_W2(i, text) __asm__ volatile("" : : "r"(ctftrace_cycles_()), "r"(text))
#include "loop.h"

int main(int argc, char **argv) {
  return bench_main(argc, argv, NULL);
}
