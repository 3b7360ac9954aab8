/* The threads that pack and write full packets for `ctftrace record`. */
#pragma once

#include "libctftrace/drain/context.h"

struct drain_pool *workers_start(struct drain *drain);
/* Once the drain has been closed. */
void workers_stop(struct drain_pool *pool);
