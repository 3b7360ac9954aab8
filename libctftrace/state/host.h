/* What else lives in this process: the preload library, a sanitizer. */
#pragma once

#include <ctftrace/inline.h>

#include "common/base/sanitizer.h"
#include "common/base/startup.h"

/* The preload library defines this; the runtime then records without being asked. */
CTFTRACE_API extern const char ctftrace_preloaded_2;
bool is_preloaded(void);

/* While a sanitizer starts, its stand-ins for libc's functions lead nowhere. */
static inline bool sanitizer_is_starting(void) {
  return has_sanitizer() && !libc_has_started();
}
