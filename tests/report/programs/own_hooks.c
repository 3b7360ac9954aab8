/* A profiler's hooks, which say at the end how often they ran. */
#include <stdio.h>

#define UNSEEN __attribute__((no_instrument_function))

static int entries, exits;

UNSEEN void __cyg_profile_func_enter(void *function, void *call_site) {
  entries += function && call_site;
}

UNSEEN void __cyg_profile_func_exit(void *function, void *call_site) {
  exits += function && call_site;
}

UNSEEN __attribute__((destructor)) static void tell(void) {
  printf("%d entries, %d exits\n", entries, exits);
}
