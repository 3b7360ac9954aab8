/* Finishes the buffers that dead processes left, and has cut-off files repaired. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/drain/orphans.h"
#include "libctftrace/session/output.h"
#include "libctftrace/session/requests.h"
#include "tools/control/buffers.h"
#include "tools/control/control.h"
#include "tools/control/image.h"
#include "tools/control/sink.h"
#include "tools/control/version1.h"
#include "tools/control/version1_trace.h"
#include "tools/rewrite/repair.h"
#include "tools/util/amounts.h"
#include "tools/util/dict.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

enum { MOST_DEPTH = 8 };

struct recovery {
  const char *key_file;
  const char *output; /* The directory at hand; NULL where each orphan goes to its own. */
  bool by_path;       /* It was deleted, and its orphans are known by its old path. */
  unsigned finished, repaired, running;
  bool failed;
  struct dict directories; /* Where orphans of version 1 went, if not to `output`. */
};

static void report(struct recovery *recovery, const struct orphan *orphan, const char *output) {
  recovery->running += orphan->running;
  recovery->finished += orphan->is_finished;
  if (orphan->error && !orphan->is_finished) {
    complain("cannot write the trace to %s: %s; its buffers are kept for another try", output,
             error_text(orphan->error));
    recovery->failed = true;
  } else if (orphan->is_finished && orphan->folder[0]) {
    complain("recovered %s/%s; its %s wrote %s, and lost %llu", output, orphan->folder,
             orphan->totals.processes == 1 ? "process" : "processes",
             as_count(orphan->totals.events, "event", "s").text,
             (unsigned long long)orphan->totals.discarded);
  }
}

/* Sets where an orphan goes, and its sink. A directory that was deleted is made again, and what was
 * being sent gets one here. False where it is not for this recovery, or after a message. */
static bool prepare(struct recovery *recovery, struct orphan_order *order, const char *own_output,
                    uint32_t packing, const char *program) {
  static struct settings place;
  copy_shared_text(place.output, own_output, sizeof place.output);
  if (recovery->by_path && strcmp(place.output, recovery->output) != 0)
    return false;
  bool is_given = recovery->output && !recovery->by_path;
  *order = (struct orphan_order){is_given ? recovery->output : place.output, NULL, 60 * SECOND};
  int error = is_given ? 0 : output_prepare(&place, program);
  if (error)
    complain("cannot write to %s: %s", place.output, error_text(error));
  else if (packing && !(order->sink = sink_reopen(packing, recovery->key_file)))
    error = -EINVAL;
  recovery->failed |= error;
  return !error;
}

static const char *why_unreadable(int error) {
  return error == -EPROTONOSUPPORT ? "a later version of ctftrace wrote it; use that version"
         : error == -EBADMSG || error == -EAGAIN
             ? "it is no buffer of ctftrace, or its header is damaged"
         : error == -EACCES ? "it belongs to another user; run this as that user, or as root"
                            : error_text(error);
}

/* Root writes only where its own processes say, unless it is told the directory. */
static bool is_for_us(const struct recovery *recovery, uid_t user) {
  return (recovery->output && !recovery->by_path) || user == geteuid();
}

static bool count_live(struct found_buffer *found, void *count) {
  *(unsigned *)count += found->lives && !LOAD(found->buffer.header->finished);
  return false;
}

static void finish_recording(struct recovery *recovery, struct recording *recording) {
  const struct config *config = recording->config;
  struct orphan_order order;
  unsigned live = 0;
  recording_visit(recording->path, count_live, &live);
  /* A standby or `record` that is at its end has the key and the connection. */
  for (int i = 0; !live && is_attended(config) && i < 2000 && access(recording->path, F_OK) == 0;
       i++)
    sleep_ns(MILLISECOND);
  if (is_attended(config) || (live && (config->settings.packing || config->sends))) {
    recovery->running += recovery->by_path ? 0 : live;
    return;
  }
  if (access(recording->path, F_OK) != 0 ||
      !prepare(recovery, &order, config->settings.output, config->settings.packing, "sent"))
    return;
  struct orphan orphan = orphan_finish(recording, order);
  sink_close(order.sink);
  report(recovery, &orphan, order.output);
  log_drain_trouble(&config->settings, 0, recording->page->damaged_pid);
  if (orphan.is_finished && recording->page->untraced)
    warning("%s not traced, such as %.255s",
            as_count(recording->page->untraced, "process", "es").text,
            recording->page->untraced_why);
}

static void consider_recording(const char *path, void *context) {
  struct recovery *recovery = context;
  struct recording recording = {0};
  struct stat status;
  if (stat(path, &status) != 0 || !is_for_us(recovery, status.st_uid))
    return;
  int error = recording_open(&recording, path, ACCESS_LOOK);
  if (!error) {
    finish_recording(recovery, &recording);
  } else if (error == -EAGAIN || error == -ENOENT) {
    recording_remove_abandoned(path);
  } else if (!recovery->by_path) {
    complain("%s: %s", path, why_unreadable(error));
    recovery->failed = true;
  }
  recording_unmap(&recording);
}

static void finish_buffer(struct recovery *recovery, struct buffer *buffer,
                          const char *snapshot_cause) {
  struct orphan_order order;
  char program[NAME_SIZE];
  copy_shared_text(program, buffer->header->process.name, sizeof program);
  if (!prepare(recovery, &order, snapshot_cause ? "" : buffer->header->output,
               buffer->header->packing, program))
    return;
  struct orphan orphan = buffer_finish_alone(buffer, order, snapshot_cause);
  sink_close(order.sink);
  report(recovery, &orphan, order.output);
}

static bool consider_segment(struct found_buffer *found, void *context) {
  struct recovery *recovery = context;
  struct shmid_ds status;
  if (shmctl(found->buffer.segment, IPC_STAT, &status) != 0 ||
      !is_for_us(recovery, status.shm_perm.uid))
    return false;
  if (found->lives)
    recovery->running += !recovery->by_path;
  else
    finish_buffer(recovery, &found->buffer, NULL);
  return false;
}

static void consider_version1(struct v1_found *found, void *context) {
  struct recovery *recovery = context;
  const struct v1_header *header = &found->old.header;
  struct orphan_order order;
  char program[NAME_SIZE];
  copy_shared_text(program, header->name, sizeof program);
  if (!is_for_us(recovery, found->user))
    return;
  if (found->error && !recovery->by_path) {
    complain("%s: %s", found->path, why_unreadable(found->error));
    recovery->failed = true;
  } else if (found->error || found->lives || !version1_claim(found)) {
    recovery->running += !recovery->by_path;
  } else if (prepare(recovery, &order, header->output, header->packing, program)) {
    struct orphan orphan = version1_finish(&found->old, order, recovery->key_file);
    sink_close(order.sink);
    if (orphan.is_finished)
      version1_remove(found);
    if (orphan.is_finished && !recovery->output)
      dict_string(&recovery->directories, order.output);
    report(recovery, &orphan, order.output);
  }
}

static void finish_orphans(struct recovery *recovery, uint64_t id) {
  version1_find(id, consider_version1, recovery);
  if (!recovery->by_path)
    version1_remove_pages(id, recovery->output);
  DICT_EACH(const void, directory, recovery->directories)
    version1_remove_pages(directory_id(dict_key(directory)), dict_key(directory));
  dict_free(&recovery->directories);
  recordings_find(id, id ? recovery->output : NULL, consider_recording, recovery);
  segments_visit(id, consider_segment, recovery);
}

static void finish_directory(struct recovery *recovery, const char *path) {
  recovery->output = path;
  finish_orphans(recovery, directory_id(path));
}

static void note_recording(const char *path, void *found) {
  (void)path;
  *(bool *)found = true;
}

static void repair(struct recovery *recovery, const char *folder) {
  char parent[PATH_MAX + 4];
  bool may_go_on = false;
  snprintf(parent, sizeof parent, "%s/..", folder);
  recordings_find(directory_id(parent), parent, note_recording, &may_go_on);
  int repaired = repair_trace(folder, recovery->key_file, may_go_on);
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
      finish_orphans(recovery, 0);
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
  int fd = is_core ? image_of_core(file) : image_of_file(file),
      error = buffer_open_file(&buffer, fd);
  if (error == -EPROTONOSUPPORT)
    error = version1_open_image(&buffer, fd);
  close(fd);
  if (error)
    die(EXIT_FAILED, "%s: %s", file, why_unreadable(error));
  char program[NAME_SIZE];
  copy_shared_text(program, buffer.header->process.name, sizeof program);
  snprintf(place.output, sizeof place.output, "%s", output ? output : "");
  if ((error = output_prepare(&place, program)))
    die(EXIT_FAILED, "cannot write to %s: %s", place.output, error_text(error));
  recovery->output = place.output;
  /* Files that it was writing are elsewhere, or gone, so all of the rings is written anew. */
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
  else if (output)
    recover_path(&recovery, output);
  else
    finish_orphans(&recovery, 0);
  if (recovery.running)
    complain("left alone, as still recording: %s",
             as_count(recovery.running, "process", "es").text);
  if (!recovery.finished && !recovery.repaired && !recovery.failed)
    complain("nothing to recover%s%s", output ? " in " : "", output ? output : "");
  return recovery.failed ? EXIT_FAILED : EXIT_GOOD;
}
