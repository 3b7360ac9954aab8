/* What `record` and `recover` need for --compress, --checksum, --encrypt and --send. */
#ifndef TOOLS_NET_OUTLET_H
#define TOOLS_NET_OUTLET_H

#include "libctftrace/drain/outlet.h"
#include "libctftrace/session/settings.h"
#include "tools/pack/pack.h"

/* Returns NULL where neither `flags` nor `url`, which may be NULL, asks for one. Sets `packing` and
 * `packet_limit` in the settings. Exits with a message after a wrong flag. */
struct outlet *outlet_open(const struct packing_flags *flags, const char *url,
                           struct settings *settings);

/* For going on with the files of a recording that had this `packing`. NULL after a message. */
struct outlet *outlet_reopen(uint32_t packing, const char *key_file);

/* Does what is due (sending, reconnecting) without blocking, and returns the milliseconds until
 * it should be called again. */
unsigned outlet_work(struct outlet *outlet);

/* Sends what is left, for a bounded time; says what was lost. `outlet` may be NULL. */
void outlet_close(struct outlet *outlet);

#endif
