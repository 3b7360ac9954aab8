/* The events that a recording process has registered, run-time ones included. */
#ifndef TOOLS_TRACE_CATALOG_OF_H
#define TOOLS_TRACE_CATALOG_OF_H

#include <sys/types.h>

#include "libctftrace/ring/buffer.h"

typedef void description_visitor(const char *description, void *context);

void catalog_of_buffer(struct buffer *buffer, description_visitor *visit, void *context);
/* Negative where the process does not record. */
int catalog_of(pid_t pid, description_visitor *visit, void *context);

#endif
