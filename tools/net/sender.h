/* Turns what a drain would write into messages, and sees to it that each event is delivered, kept
 * or counted. Any thread may call sender_take() and sender_work(). */
#pragma once

#include "libctftrace/drain/sink.h"
#include "libctftrace/ring/settings.h"
#include "tools/net/endpoint.h"
#include "tools/net/store.h"
#include "tools/pack/pack.h"

/* What a standby needs in order to count the events that were queued when `record` was killed. It
 * lies in memory that the two share, and starts as zeros. */
struct handover {
  uint8_t uuid[16];
  uint64_t owed;         /* Events that are delivered or queued. */
  uint64_t unconfirmed;  /* Those queued, and those dropped of which the receiver has not heard. */
  struct losses dropped; /* With the time range of the whole trace. */
};

/* It must outlast the sender. */
struct sender_options {
  struct endpoint endpoint;
  const char *key_file;        /* Or NULL. It signs frames, and encrypts the local traces. */
  const struct packer *packer; /* The drain's packets are packed alike. */
  struct settings *settings;   /* With `program`, for output_prepare() of the local traces. */
  const char *program;
  struct handover *handover;
  bool quiet; /* It says nothing at the end if all was delivered. */
};

struct sender;

struct sender *sender_open(const struct sender_options *options);

/* Waits a moment for the receiver. Exits with a message if that refuses the key. */
void sender_check_key(struct sender *sender);

/* As `send` in struct sink. It never waits for the receiver. */
void sender_take(struct sender *sender, const struct sink_trace *trace, const char *file,
                 const void *bytes, size_t size);

/* Does what is due without blocking. Returns the milliseconds until it should be called again. */
unsigned sender_work(struct sender *sender);

/* Sends what is left, for a bounded time, keeps the rest, and says what became of the events. */
void sender_close(struct sender *sender);
