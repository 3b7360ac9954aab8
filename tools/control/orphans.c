/* Finishes or names the recordings of a directory whose processes have died. */
#include "tools/control/orphans.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "libctftrace/drain/orphans.h"
#include "libctftrace/ring/file_lock.h"
#include "libctftrace/session/requests.h"
#include "tools/control/buffers.h"
#include "tools/control/version1.h"
#include "tools/util/amounts.h"
#include "tools/util/message.h"

#define PATIENCE (60 * SECOND)

/* Returns whether `path` named one trace in it. */
static bool find_directory(const char *path, char directory[PATH_MAX]) {
  char metadata[PATH_MAX + 16];
  if (!realpath(path, directory))
    *directory = 0;
  char *slash = strrchr(directory, '/');
  if (slash && !strcmp(slash + 1, METADATA_FILE))
    *slash = 0;
  format_into(metadata, sizeof metadata, "%s/" METADATA_FILE, directory);
  slash = strrchr(directory, '/');
  if (!slash || slash == directory || access(metadata, F_OK) != 0)
    return false;
  *slash = 0;
  return true;
}

static bool is_ours(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && status.st_uid == geteuid();
}

static bool has_members(const char *path) {
  int journal = recording_file(path, JOURNAL_FILE);
  bool has = journal >= 0 && lock_byte(journal, F_OFD_GETLK, F_WRLCK, LOCK_MEMBERS) == F_RDLCK;
  sys_close(&journal);
  return has;
}

/* One with no process left may still expect a program, or be another user's or need a key: then
 * its standby has a moment to show itself. */
static void settle_recording(const char *path, void *directory) {
  struct recording recording = {0};
  if (recording_open(&recording, path, ACCESS_LOOK) == 0) {
    const struct config *config = recording.config;
    bool may_finish = is_ours(path) && !config->settings.packing && !config->sends;
    uint64_t began = monotonic_ns(),
             patience = config->has_standby || may_finish ? 3 * SECOND / 2 : 0;
    do {
      bool is_live = has_members(path);
      if (may_finish && (!is_live || !is_attended(config)) &&
          orphan_finish(&recording, (struct orphan_order){directory, NULL, is_live ? 0 : PATIENCE})
              .error)
        break;
      if (is_live || access(path, F_OK) != 0)
        break;
      sleep_ns(MILLISECOND);
    } while (monotonic_ns() - began <
             (is_attended(config) && LOAD(recording.page->closed) ? PATIENCE : patience));
  }
  recording_unmap(&recording);
}

static bool settle_buffer(struct found_buffer *found, void *directory) {
  if (!found->recording && !found->lives && is_ours(directory))
    buffer_finish_alone(&found->buffer, (struct orphan_order){.output = directory}, NULL);
  return false;
}

void orphans_settle(const char *path) {
  char directory[PATH_MAX];
  find_directory(path, directory);
  if (!*directory)
    return;
  recordings_find(directory_id(directory), directory, settle_recording, directory);
  segments_visit(directory_id(directory), settle_buffer, directory);
}

static bool count_orphan(struct found_buffer *found, void *count) {
  const struct buffer_header *header = found->buffer.header;
  *(unsigned *)count +=
      !found->lives && !header->finished && (header->ring_count || header->discarded) &&
      !(found->recording &&
        (is_attended(found->recording->config) || has_members(found->recording->path)));
  return false;
}

bool warn_of_orphans(const char *path) {
  char directory[PATH_MAX];
  unsigned count = 0;
  bool is_inside = find_directory(path, directory);
  if (*directory) {
    buffers_visit(directory_id(directory), directory, count_orphan, &count);
    version1_visit(directory_id(directory), count_orphan, &count);
  }
  if (count)
    warning("the last events of %s that died are still in memory; run: ctftrace recover %s",
            as_count(count, "process", "es").text, is_inside ? directory : path);
  return count;
}

static bool find_flight_recorder(struct found_buffer *found, void *pid) {
  if (found->lives && found->buffer.header->flight)
    *(int *)pid = (int)found->buffer.header->process.pid;
  return false;
}

void suggest_snapshot(const char *path) {
  char directory[PATH_MAX];
  int pid = 0;
  find_directory(path, directory);
  if (*directory)
    buffers_visit(directory_id(directory), directory, find_flight_recorder, &pid);
  if (pid)
    complain("a flight recorder holds its events until a snapshot; run: ctftrace snapshot %d", pid);
}
