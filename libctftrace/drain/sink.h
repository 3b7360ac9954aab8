/* How the `ctftrace` command packs or diverts what a drain writes. A traced program has none.
 * Each function may be NULL, and returns 0 or a negative errno. Several threads may call them at
 * once. */
#pragma once

#include <stddef.h>

#include "libctftrace/ctf/metadata.h"
#include "libctftrace/ctf/packet.h"

struct sink_trace {
  const uint8_t *uuid; /* Tells traces of one name apart. */
  const char *folder;
  bool is_snapshot;
};

struct sink {
  /* What the metadata is to declare for the packets of pack_packet(). */
  const struct packet_field *packet_fields; /* As for metadata_packet_context(). */
  bool hides_events;                        /* Their events are inside one PACKED_EVENT. */
  bool hides_identity; /* Command lines, folders and host names stay out of the metadata. */

  /* Appends to `out` the packet that stands for this one. `context` is that of the settings. */
  int (*pack_packet)(struct sink *sink, const struct packet_head *head, unsigned context,
                     const void *events, size_t size, struct text *out);

  /* Takes the place of the file system. `file` is METADATA_FILE, with all of that file, which
   * replaces the last and comes before the packets that need it; or a name that starts with
   * CLOCK_FILE_PREFIX, with all of that file, which belongs beside the folder; or a stream's name,
   * with one packet; or NULL once the trace is complete. */
  int (*send)(struct sink *sink, const struct sink_trace *trace, const char *file,
              const void *bytes, size_t size);
};
