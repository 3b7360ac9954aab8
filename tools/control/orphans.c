/* Tells a reader when a trace needs `ctftrace recover`. */
#include "tools/control/orphans.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/format/files.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/session/recording.h"
#include "tools/util/amounts.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

struct count {
  uint64_t directory_id;
  const char *folder; /* Only this trace's, if not NULL. */
  unsigned orphans;
};

static void count_orphan(struct buffer_address address, void *context) {
  struct count *count = context;
  struct buffer buffer;
  if (buffer_open(&buffer, address, false))
    return;
  const struct buffer_header *header = buffer.header;
  bool has_events = header->ring_count || header->discarded;
  count->orphans +=
      header->directory_id == count->directory_id && !header->finished && has_events &&
      (!count->folder || !strncmp(header->folder, count->folder, sizeof header->folder)) &&
      !buffer_owner_lives(&buffer) && !launcher_will_finish(header);
  buffer_close(&buffer);
}

bool warn_of_orphans(const char *path) {
  char directory[PATH_MAX];
  struct count count = {0};
  if (!realpath(path, directory))
    return false;
  if (!strcmp(strrchr(directory, '/'), "/" METADATA_FILE))
    *strrchr(directory, '/') = 0;
  char *slash = strrchr(directory, '/');
  if (slash && slash != directory && is_trace(directory)) {
    *slash = 0;
    count.folder = slash + 1;
  }
  count.directory_id = directory_id(directory);
  buffers_find(count.directory_id, count_orphan, &count);
  if (count.orphans)
    warning("the last events of %s that died are still in memory; run: ctftrace recover %s",
            as_count(count.orphans, "process", "es").text, count.folder ? directory : path);
  return count.orphans;
}
