/* libc_func: the calls that -finstrument-functions puts around every function. */
#define PROVIDER libc_func
#include "preload/interpose/wrap.h"

#define FUNCTION (ptr, function, function)

WRAPPER(void, __cyg_profile_func_enter, (void *function, void *call_site)) {
  RECORD(entry, FUNCTION, (ptr, call_site, call_site));
  NEXT(__cyg_profile_func_enter)(function, call_site);
}

WRAPPER(void, __cyg_profile_func_exit, (void *function, void *call_site)) {
  RECORD(exit, FUNCTION);
  NEXT(__cyg_profile_func_exit)(function, call_site);
}
