/* What `record` and `recover` need for --compress, --checksum, --encrypt and --send. */
#pragma once

#include "libctftrace/drain/sink.h"
#include "libctftrace/session/settings.h"
#include "tools/pack/pack.h"

/* Returns NULL where neither `flags` nor `url`, which may be NULL, asks for one. Sets `packing` and
 * `packet_limit` in the settings. Exits with a message after a wrong flag. */
struct sink *sink_open(const struct packing_flags *flags, const char *url,
                       struct settings *settings);

/* For going on with the files of a recording that had this `packing`. NULL after a message. */
struct sink *sink_reopen(uint32_t packing, const char *key_file);

/* As sender_work() and sender_close(). `sink` may be NULL. */
unsigned sink_work(struct sink *sink);
void sink_close(struct sink *sink);
