/* The environment of an output trace. Where packets are encrypted, what is private in it goes into
 * an encrypted stream, and not into the metadata. */
#pragma once

#include "tools/rewrite/schema.h"

/* For an entry of the trace as a whole, and not of one process of a merged trace. */
#define WHOLE_TRACE UINT32_MAX

/* Adds an entry; a process's as process_N_NAME. `name` and a text must last. */
void environment_add(struct schema *schema, uint32_t process, const char *name,
                     struct ctfread_value value);

/* Adds all entries of a trace. */
void environment_copy(struct schema *schema, uint32_t process, const struct ctfread_trace *trace);

/* Writes what was held back, if anything. Call it before the metadata is written. */
void environment_write_private(struct schema *schema, const char *folder);

void environment_clear(struct schema *schema);
