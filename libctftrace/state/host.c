/* Finds out whether the preload library is there. */
#include "libctftrace/state/host.h"

#pragma weak ctftrace_preloaded_2

bool is_preloaded(void) {
  return &ctftrace_preloaded_2;
}
