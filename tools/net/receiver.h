/* The sockets of `ctftrace receive`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stores what is sent to `url` in the folder `output`, until a signal ends that. `key_file` may be
 * NULL. Exits with a message where it cannot start. */
void receive_traces(const char *url, const char *output, const char *key_file, uint64_t max_size,
                    size_t max_senders);
