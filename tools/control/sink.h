/* What `record` and `recover` need for --compress, --checksum, --encrypt and --send. */
#pragma once

#include "libctftrace/drain/sink.h"
#include "libctftrace/session/settings.h"
#include "tools/pack/pack.h"

struct sink_options {
  struct packing_flags packing;
  const char *url;     /* Or NULL. */
  const char *program; /* Its name, for the directory of what is not delivered. */
  bool quiet;
};

/* What a recording's sinks share. It has no thread and no descriptor, and so may cross a fork. */
struct sink_plan;

/* Checks the flags, reads the key and resolves the URL, or exits with a message. Returns NULL where
 * the options ask for no sink. Sets `packing` and `packet_limit` in the settings, and notes their
 * `output` and `max_size` for what is not delivered. */
struct sink_plan *sink_prepare(const struct sink_options *options, struct settings *settings);

/* Each call gives a sink with nonces and a connection of its own, whose functions any thread may
 * call; or NULL for a NULL plan. With `checks_key` it waits a moment for the receiver, and exits
 * with a message if that refuses the key. A standby passes false: then nothing makes it wait or
 * exit, and it keeps what is not delivered in the same directory as its parent did. */
struct sink *sink_open(struct sink_plan *plan, bool checks_key);

/* For going on with the files of a recording that had this `packing`. NULL after a message. */
struct sink *sink_reopen(uint32_t packing, const char *key_file);

/* As sender_work() and sender_close(). `sink` may be NULL. */
unsigned sink_work(struct sink *sink);
void sink_close(struct sink *sink);
