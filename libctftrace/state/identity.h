/* Who this process is, found out in ways that work before libc has started. */
#ifndef LIBCTFTRACE_RUNTIME_IDENTITY_H
#define LIBCTFTRACE_RUNTIME_IDENTITY_H

#include "libctftrace/ring/layout.h"

bool is_preloaded(void);
bool is_under_valgrind(void);
/* While a sanitizer starts, its stand-ins for libc's functions, which we would call, lead nowhere.
 */
bool sanitizer_is_starting(void);
const char *program_name(void);
const char *const *program_environment(void);

/* Puts "NAME=value", which must stay in place, into the environment. */
void environment_put(char *entry);

void identity_fill(struct process_info *info, bool forked);

#endif
