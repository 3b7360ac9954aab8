/* How the `ctftrace` command packs or diverts what a drain writes. A traced program has none.
 * Each function may be NULL, and returns 0 or a negative errno. */
#pragma once

#include <stddef.h>

#include "libctftrace/ctf/metadata.h"
#include "libctftrace/ctf/packet.h"

struct sink {
  /* What the metadata is to declare for the packets of pack_packet(). */
  const struct packet_field *packet_fields; /* As for metadata_packet_context(). */
  bool hides_events;                        /* Their events are inside one PACKED_EVENT. */

  /* Appends to `out` the packet that stands for this one. `context` is that of the settings. */
  int (*pack_packet)(struct sink *sink, const struct packet_head *head, unsigned context,
                     const void *events, size_t size, struct text *out);

  /* Takes the place of the file system. `file` is METADATA_FILE, with all of that file, which
   * replaces the last and comes before the packets that need it; or a stream's name, with one
   * packet; or NULL once the trace `folder` is complete. `uuid` tells traces of one name apart.
   * -EAGAIN leaves the packet in its ring, to be offered again. */
  int (*send)(struct sink *sink, const uint8_t uuid[16], const char *folder, const char *file,
              const void *bytes, size_t size);
};
