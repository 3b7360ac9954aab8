/* Drives the drain for processes that have none; see orphans.h. */
#include "libctftrace/drain/orphans.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/drain/snapshot.h"
#include "libctftrace/session/requests.h"

/* Not on the stack, which may be a small one of the host's. */
struct work {
  struct drain drain;
  struct recording recording;
  struct config config;
};

static void take_result(struct orphan *orphan, const struct drain *drain) {
  orphan->totals = drain->journal->totals;
  copy_shared_text(orphan->folder, drain->journal->trace.is_made ? drain->journal->trace.name : "",
                   sizeof orphan->folder);
}

static void finish_locked(struct drain *drain, struct orphan *orphan) {
  if (LOAD(drain->page->closed) || drain_shut(drain)) {
    /* What was sent is out of reach. */
    if (drain->journal->config.sends && !drain->journal->is_kept_here) {
      drain_restart(drain);
      drain->journal->is_kept_here = true;
    }
    orphan->error = drain_finish(drain, DIED_UNSEEN);
    orphan->is_finished = drain->is_removed;
  } else {
    if (!drain->journal->config.sends)
      drain_step(drain, true);
    orphan->running = larger(drain->live_count, 1);
  }
}

struct orphan orphan_finish(struct recording *recording, struct orphan_order order) {
  struct orphan orphan = {0};
  struct drain *drain = pages_alloc(sizeof *drain);
  if (!drain)
    return (struct orphan){.error = -ENOMEM};
  drain->recording = recording;
  drain->output = order.output;
  drain->sink = order.sink;
  drain->is_guest = true;
  if (!(orphan.error = drain_open(drain))) {
    bool is_empty = recording_is_empty(recording, drain->journal_fd);
    if (!is_empty && is_attended(recording->config)) {
      members_find(drain);
      orphan.running = larger(member_count(drain), 1);
    } else if (!(orphan.error = drain_lock(drain, order.patience_ns))) {
      finish_locked(drain, &orphan);
      take_result(&orphan, drain);
      drain_unlock(drain);
    } else if (orphan.error == -ESRCH) {
      recording_remove(recording->path); /* Its drain may have been killed as it did that. */
    }
    drain_close(drain);
  }
  if (orphan.error == -ESRCH || (orphan.error == -ENOENT && !orphan.totals.unfinished))
    orphan.error = 0;
  pages_free(drain, sizeof *drain);
  return orphan;
}

static int write_alone(struct drain *drain, const char *snapshot_cause) {
  struct buffer_header *header = drain->own->header;
  drain->journal->latest = header->latest;
  drain->journal->frequency = header->frequency;
  /* Its cursors are about a journal that is gone. */
  drain->journal->generations = 1U << 31;
  drain_restart(drain);
  header->catalog_read = header->finished = 0;
  header->is_done = 1;
  if (snapshot_cause)
    snapshot_request(drain, snapshot_cause, header->serial);
  return drain_finish(drain, DIED_UNSEEN);
}

struct orphan buffer_finish_alone(struct buffer *buffer, struct orphan_order order,
                                  const char *snapshot_cause) {
  struct buffer_header *header = buffer->header;
  struct work *work = pages_alloc(sizeof *work);
  if (!work)
    return (struct orphan){.error = -ENOMEM};
  work->config.settings = (struct settings){.flight = header->flight || snapshot_cause,
                                            .context = header->context,
                                            .header = header->header_choice,
                                            .snapshot_on_exit = true};
  header->serial = larger(header->serial, 1);
  struct orphan orphan = {.error =
                              recording_create(&work->recording, &work->config, &header->clock)};
  struct drain *drain = &work->drain;
  *drain = (struct drain){.recording = &work->recording,
                          .output = order.output,
                          .own = buffer,
                          .sink = order.sink,
                          .is_guest = true,
                          .is_late = true};
  if (!orphan.error && !(orphan.error = drain_open(drain))) {
    drain_lock(drain, 0);
    orphan.is_finished = !(orphan.error = write_alone(drain, snapshot_cause));
    take_result(&orphan, drain);
    drain_close(drain);
  }
  recording_unmap(&work->recording);
  pages_free(work, sizeof *work);
  return orphan;
}

struct sweep {
  const char *output, *own;
  uint64_t directory_id;
  struct recording recording;
  struct buffer buffer;
};

static void sweep_recording(const char *path, void *context) {
  struct sweep *sweep = context;
  struct statx status = {0};
  if (!strcmp(path, sweep->own) || sys_call(SYS_statx, AT_FDCWD, path, 0, STATX_UID, &status) ||
      status.stx_uid != sys_user())
    return;
  if (recording_open(&sweep->recording, path, ACCESS_LOOK))
    recording_remove_abandoned(path);
  else if (!sweep->recording.config->settings.packing && !is_attended(sweep->recording.config))
    orphan_finish(&sweep->recording, (struct orphan_order){.output = sweep->output});
}

static void sweep_segment(int segment, uint32_t user, void *context) {
  struct sweep *sweep = context;
  if (user != sys_user() || buffer_open_segment(&sweep->buffer, segment))
    return;
  const struct buffer_header *header = sweep->buffer.header;
  if (header->is_alone && header->directory_id == sweep->directory_id &&
      !segment_owner_lives(segment))
    buffer_finish_alone(&sweep->buffer, (struct orphan_order){.output = sweep->output}, NULL);
  buffer_close(&sweep->buffer);
}

void orphans_sweep(const char *output, uint64_t directory_id, const char *own) {
  struct sweep *sweep = pages_alloc(sizeof *sweep);
  if (!sweep)
    return;
  *sweep = (struct sweep){.output = output, .own = own, .directory_id = directory_id};
  bool is_in_output = *own && strncmp(own, SHARED_MEMORY_DIR "/" SHARED_FILE_PREFIX,
                                      strlen(SHARED_MEMORY_DIR "/" SHARED_FILE_PREFIX)) != 0;
  recordings_find(directory_id, is_in_output ? output : NULL, sweep_recording, sweep);
  segments_find(directory_id, sweep_segment, sweep);
  recording_unmap(&sweep->recording);
  pages_free(sweep, sizeof *sweep);
}
