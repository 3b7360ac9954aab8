/* The sockets of `ctftrace receive`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct receiver_options {
  const char *url, *output;
  const char *key_file; /* Or NULL. */
  bool takes_anybody;   /* It may listen beyond loopback without a key. */
  uint64_t max_size, max_senders;
};

/* Stores what is sent, until a signal ends that. Exits with a message where it cannot start. */
void receive_traces(const struct receiver_options *options);
