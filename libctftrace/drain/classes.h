/* The recording's event classes. They are copied into the journal, as they outlive their processes.
 */
#pragma once

#include "libctftrace/drain/context.h"

/* Copies those of a mapped member that are new. */
int classes_import(struct drain *drain, struct member *member);

/* Both hold until the next call of either, or of classes_import(). */
const struct stored_class *class_with_id(struct drain *drain, unsigned channel, uint32_t id);
/* One more than the channel's highest id. */
uint32_t class_id_limit(struct drain *drain, unsigned channel);

void classes_free(struct drain *drain);
