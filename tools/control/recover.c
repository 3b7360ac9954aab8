/* Finishes the buffers that dead processes left, and has cut-off files repaired. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/format/files.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"
#include "tools/control/control.h"
#include "tools/control/image.h"
#include "tools/control/sink.h"
#include "tools/rewrite/repair.h"
#include "tools/util/amounts.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

enum { MOST_DEPTH = 8 };

struct recovery {
  const char *key_file;
  const char *output; /* The directory at hand. */
  uint64_t directory_id;
  bool by_path; /* The directory was deleted, and its buffers are known by its old path. */
  unsigned finished, repaired, running;
  bool failed;
};

static int drain_once(struct recovery *recovery, struct buffer *buffer,
                      const char *snapshot_cause) {
  struct drain drain = {.buffer = buffer, .output = recovery->output, .complained = true};
  uint32_t packing = buffer->header->settings.packing;
  if (packing && !(drain.sink = sink_reopen(packing, recovery->key_file)))
    return -EINVAL;
  drain_init(&drain);
  int error =
      snapshot_cause ? drain_snapshot(&drain, snapshot_cause) : drain_finish(&drain, DIED_UNSEEN);
  drain_park(&drain);
  drain_free(&drain);
  sink_close(drain.sink);
  if (error)
    complain("cannot write the trace of process %u to %s: %s; its buffer is kept for another try",
             buffer->header->process.pid, recovery->output, error_text(error));
  return error;
}

static void finish_buffer(struct recovery *recovery, struct buffer *buffer,
                          const char *snapshot_cause) {
  const struct buffer_header *header = buffer->header;
  bool was_finished = header->finished && !snapshot_cause;
  if (drain_once(recovery, buffer, snapshot_cause)) {
    recovery->failed = true;
    return;
  }
  struct buffer_totals totals = buffer_totals(buffer);
  char folder[sizeof header->folder];
  copy_shared_text(folder, header->folder, sizeof folder);
  recovery->finished += !was_finished;
  if (*folder && !was_finished)
    complain("recovered %s/%s; the process wrote %s, and lost %llu", recovery->output, folder,
             as_count(totals.written, "event", "s").text, (unsigned long long)totals.discarded);
}

static const char *why_unreadable(int error) {
  return error == -EPROTONOSUPPORT ? "a later version of ctftrace wrote it; use that version"
         : error == -EBADMSG || error == -EAGAIN
             ? "it is no buffer of ctftrace, or its header is damaged"
         : error == -EACCES ? "it belongs to another user; run this as that user, or as root"
                            : error_text(error);
}

static void consider(struct buffer_address address, void *context) {
  struct recovery *recovery = context;
  struct buffer buffer;
  int error = buffer_open(&buffer, address, false);
  if (error) {
    if (address.name && !recovery->by_path && error != -ENOENT && error != -ESTALE &&
        error != -EAGAIN) {
      complain(SHARED_MEMORY_DIR "/%s: %s", address.name, why_unreadable(error));
      recovery->failed = true;
    }
    return;
  }
  const struct buffer_header *header = buffer.header;
  bool is_ours = recovery->by_path
                     ? !strncmp(header->settings.output, recovery->output, SETTINGS_MAX_PATH)
                     : header->directory_id == recovery->directory_id;
  if (is_ours &&
      (buffer_owner_lives(&buffer) || launcher_will_finish(header) || !buffer_claim(&buffer)))
    recovery->running++;
  else if (is_ours && (!recovery->by_path || !sys_make_directories(recovery->output)))
    finish_buffer(recovery, &buffer, NULL);
  buffer_close(&buffer);
}

/* The page of a launcher that was killed. */
static bool remove_dead_page(int dir, const char *name, void *context) {
  const struct recovery *recovery = context;
  char prefix[48], path[96];
  struct recording *recording;
  snprintf(prefix, sizeof prefix, SHARED_FILE_PREFIX "%016llx" PAGE_INFIX,
           (unsigned long long)recovery->directory_id);
  if (strncmp(name, prefix, strlen(prefix)) != 0 ||
      !format_into(path, sizeof path, SHARED_MEMORY_DIR "/%s", name))
    return true;
  int error = recording_open(&recording, path);
  if (!error && recording->untraced && !launcher_lives(recording))
    warning("%s not traced, such as %.255s", as_count(recording->untraced, "process", "es").text,
            recording->untraced_why);
  if (error == -EBADMSG || (!error && !launcher_lives(recording)))
    unlinkat(dir, name, 0);
  recording_close(recording);
  return true;
}

static void finish_directory(struct recovery *recovery, const char *path) {
  recovery->output = path;
  recovery->directory_id = directory_id(path);
  buffers_find(recovery->directory_id, consider, recovery);
  sys_list(AT_FDCWD, SHARED_MEMORY_DIR, remove_dead_page, recovery);
}

static void repair(struct recovery *recovery, const char *folder) {
  int repaired = repair_trace(folder, recovery->key_file);
  recovery->failed |= repaired < 0;
  recovery->repaired += repaired > 0 ? repaired : 0;
}

static int is_visible(const struct dirent *entry) {
  return entry->d_name[0] != '.';
}

static void recover_below(struct recovery *recovery, const char *path, int depth) {
  if (is_trace(path)) {
    repair(recovery, path);
    return;
  }
  finish_directory(recovery, path);
  struct dirent **entries;
  int count = depth < MOST_DEPTH ? scandir(path, &entries, is_visible, alphasort) : -1;
  for (int i = 0; i < count; i++) {
    char below[PATH_MAX];
    struct stat status;
    if (format_into(below, sizeof below, "%s/%s", path, entries[i]->d_name) &&
        lstat(below, &status) == 0 && S_ISDIR(status.st_mode))
      recover_below(recovery, below, depth + 1);
    free(entries[i]);
  }
  if (count >= 0)
    free(entries);
}

static void recover_path(struct recovery *recovery, const char *given) {
  char path[PATH_MAX], parent[PATH_MAX + 4];
  struct stat status;
  snprintf(path, sizeof path, "%s", given);
  for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
    path[--length] = 0;
  if (stat(path, &status) != 0) {
    int error = errno;
    *recovery = (struct recovery){.key_file = recovery->key_file, .output = path, .by_path = true};
    if (error == ENOENT)
      buffers_find(0, consider, recovery);
    if (!recovery->finished && !recovery->failed)
      die(EXIT_FAILED, "%s: %s", given, strerror(error));
    return;
  }
  if (!S_ISDIR(status.st_mode)) {
    char *slash = strrchr(path, '/');
    snprintf(slash ? slash + 1 : path, 2, ".");
    if (!is_trace(path))
      die(EXIT_USAGE, "%s is no trace directory; for a core dump use --core, for a buffer --buffer",
          given);
  }
  if (is_trace(path)) {
    snprintf(parent, sizeof parent, "%s/..", path);
    finish_directory(recovery, parent);
  }
  recover_below(recovery, path, 0);
}

/* Works on a copy, so the file stays as it is. */
static void recover_image(struct recovery *recovery, const char *file, bool is_core,
                          const char *output) {
  static struct settings place;
  struct buffer buffer;
  int error = buffer_open_fd(&buffer, is_core ? image_of_core(file) : image_of_file(file));
  if (error)
    die(EXIT_FAILED, "%s: %s", file, why_unreadable(error));
  char program[NAME_SIZE];
  copy_shared_text(program, buffer.header->process.name, sizeof program);
  snprintf(place.output, sizeof place.output, "%s", output ? output : "");
  if ((error = output_prepare(&place, program)))
    die(EXIT_FAILED, "cannot write to %s: %s", place.output, error_text(error));
  recovery->output = place.output;
  /* Files that it was writing are elsewhere, or gone, so all of the rings is written anew. */
  buffer.header->settings.max_size = 0;
  char cause[CAUSE_SIZE + 32];
  snprintf(cause, sizeof cause, "%s%s%.255s", is_core ? "core dump" : "buffer file",
           buffer.header->ending ? " after " : "",
           buffer.header->ending ? buffer.header->ending_cause : "");
  finish_buffer(recovery, &buffer, cause);
  buffer_close(&buffer);
}

int recover_traces(const char *output, const char *file, bool is_core, const char *key_file) {
  struct recovery recovery = {.key_file = key_file};
  if (file)
    recover_image(&recovery, file, is_core, output);
  else
    recover_path(&recovery, output);
  if (recovery.running)
    complain("left alone, as still recording: %s",
             as_count(recovery.running, "process", "es").text);
  if (!recovery.finished && !recovery.repaired && !recovery.failed)
    complain("nothing to recover in %s", output);
  return recovery.failed ? EXIT_FAILED : EXIT_GOOD;
}
