/* Completes what a dead process of version 1 had written. */
#pragma once

#include "libctftrace/drain/orphans.h"
#include "tools/control/version1_buffer.h"

/* Its files stay in their format. The events that they lack become a trace beside them, which
 * readers join to them by its process_id. `key_file` may be NULL. */
struct orphan version1_finish(const struct v1_buffer *old, struct orphan_order order,
                              const char *key_file);
