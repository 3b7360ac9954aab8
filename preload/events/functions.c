/* libc_func: the calls that -finstrument-functions puts around every function. */
#include "libctftrace/event/function_hooks.h"

/* The wrappers of dlopen have done that. */
static inline void note_function(const void *function) {
  (void)function;
}
