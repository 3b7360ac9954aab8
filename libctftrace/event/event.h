/* The library's way of writing any event. The arguments are those of struct ctftrace_library, but
 * `caller` is never NULL. */
#pragma once

#include <ctftrace/inline.h>

void event_write(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                 const void *caller, struct ctftrace_run *run);
/* `stack` is the stack pointer of whoever fills in the payload. */
unsigned char *event_reserve(ctftrace_site *site, size_t size, uint32_t missing, const void *caller,
                             struct ctftrace_run *run, uintptr_t stack);
void event_publish(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                   const void *caller, struct ctftrace_run *run);

/* Before the process ends or execs: writes the async begins that rules have kept back, if another
 * process might yet end their runs. */
void event_write_held(void);
