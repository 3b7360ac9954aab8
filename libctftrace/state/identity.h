/* Who this process is, found out in ways that work before libc has started. */
#ifndef LIBCTFTRACE_RUNTIME_IDENTITY_H
#define LIBCTFTRACE_RUNTIME_IDENTITY_H

#include "common/base/startup.h"
#include "libctftrace/ring/layout.h"

bool is_preloaded(void);
/* While a sanitizer starts, its stand-ins for libc's functions, which we would call, lead nowhere.
 */
bool sanitizer_is_starting(void);

/* Puts "NAME=value", which must stay in place, into the environment. */
void environment_put(char *entry);

void identity_fill(struct process_info *info, bool forked);

#endif
