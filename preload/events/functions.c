/* libc_func: the calls that -finstrument-functions puts around every function. */
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_FUNCTION_EVENTS)

WRAPPER(void, __cyg_profile_func_enter, (void *function, void *call_site)) {
  RECORD(entry, function, call_site);
  NEXT(__cyg_profile_func_enter)(function, call_site);
}

WRAPPER(void, __cyg_profile_func_exit, (void *function, void *call_site)) {
  RECORD(exit, function);
  NEXT(__cyg_profile_func_exit)(function, call_site);
}
