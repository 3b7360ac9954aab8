/* How the `ctftrace` command packs or diverts what a drain writes. A traced program has none.
 * Each function may be NULL, and returns 0 or a negative errno. */
#ifndef LIBCTFTRACE_DRAIN_OUTLET_H
#define LIBCTFTRACE_DRAIN_OUTLET_H

#include <stddef.h>

#include "common/base/text.h"
#include "libctftrace/ctf/packet.h"

struct outlet {
  /* Appends to `out` the metadata text that stands for `tsdl`, which is always the whole. */
  int (*pack_metadata)(struct outlet *outlet, const char *tsdl, struct text *out);

  /* Appends to `out` the packet that stands for this one. */
  int (*pack_packet)(struct outlet *outlet, const struct packet_head *head, const void *events,
                     size_t size, struct text *out);

  /* Takes the place of the file system. `file` is "metadata", with all of that file, which
   * replaces the last and comes before the packets that need it; or a stream's name, with one
   * packet; or NULL once the trace `folder` is complete. `uuid` tells traces of one name apart.
   * -EAGAIN leaves the packet in its ring, to be offered again. */
  int (*send)(struct outlet *outlet, const uint8_t uuid[16], const char *folder, const char *file,
              const void *bytes, size_t size);
};

#endif
