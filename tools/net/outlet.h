/* What `record` and `recover` need for --compress, --checksum, --encrypt and --send. */
#ifndef TOOLS_NET_OUTLET_H
#define TOOLS_NET_OUTLET_H

#include "libctftrace/drain/outlet.h"
#include "libctftrace/session/settings.h"

/* The flags as they were typed; NULL or false where absent. */
struct outlet_flags {
  const char *compress, *checksum, *key_file, *send;
  bool encrypt;
};

/* Sets `*outlet`, to NULL where no flag asks for one, and the `packing` and `packet_limit` of the
 * settings. Returns an enum exit_status, after its own message. */
int outlet_open(const struct outlet_flags *flags, struct settings *settings,
                struct outlet **outlet);

/* The same for going on with the files of a recording that had this `packing`. */
int outlet_reopen(uint32_t packing, const char *key_file, struct outlet **outlet);

/* Does what is due (sending, reconnecting) without blocking, and returns the milliseconds until
 * it should be called again. */
unsigned outlet_work(struct outlet *outlet);

/* Sends what is left, for a bounded time; says what was lost. Returns an enum exit_status. */
int outlet_close(struct outlet *outlet);

#endif
