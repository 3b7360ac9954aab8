/* What a serializer calls where it cannot write an event itself; see struct ctftrace_library. */
#pragma once

#include <ctftrace/inline.h>

void commit_payload(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                    const void *caller, struct ctftrace_run *run);
void commit_texts(ctftrace_site *site, unsigned char *payload, size_t size,
                  struct ctftrace_text *texts, const void *caller, struct ctftrace_run *run);
unsigned char *commit_reserve(ctftrace_site *site, size_t size, uint32_t missing,
                              const void *caller, struct ctftrace_run *run);
void commit_printf(ctftrace_site *site, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
