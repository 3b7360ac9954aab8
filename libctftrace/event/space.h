/* Finds space in a thread's ring, waiting for the drain where the settings say so. */
#pragma once

#include "libctftrace/state/threads.h"

/* Whether a channel's packets take the type 2 header. */
static inline bool wants_large_header(unsigned channel) {
  return process.header_choice == HEADER_LARGE ||
         (process.header_choice == HEADER_AUTO &&
          LOAD(process.header->id_limits[channel]) > COMPACT_IDS);
}

/* Leaves `route->writer` with room for `size` bytes after a header. Or else counts the event as
 * lost, and returns false. */
bool find_space_for(struct thread *thread, struct route *route, unsigned channel, size_t size,
                    uint32_t tid);

bool route_open(const struct thread *thread, struct route *route, unsigned channel);
uint32_t current_cpu(void);
