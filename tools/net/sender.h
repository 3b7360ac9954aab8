/* Turns what a drain would write into messages, and decides what is repeated and what given up. */
#pragma once

#include "libctftrace/drain/sink.h"
#include "tools/net/endpoint.h"

struct sender;

/* It takes over the endpoint. `key` may be NULL. `sink` packs the packets that end streams.
 * In flight mode, each trace is a snapshot. */
struct sender *sender_open(const struct endpoint *endpoint, const uint8_t *key, struct sink *sink,
                           bool flight);

/* As `send` in struct sink. What finds no space is counted as lost. */
void sender_take(struct sender *sender, const uint8_t uuid[16], const char *folder,
                 const char *file, const void *bytes, size_t size);

/* Does what is due without blocking. Returns the milliseconds until it should be called again. */
unsigned sender_work(struct sender *sender);

/* Sends what is left, for a bounded time, and says what was lost. */
void sender_close(struct sender *sender);
