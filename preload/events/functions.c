/* libc_func: the calls that -finstrument-functions puts around every function. */
#include "libctftrace/event/function_hooks.h"

/* The wrappers of dlopen have already put the function's module in the trace. */
static inline void note_function(const void *function) {
  (void)function;
}
