/* Asks a flight recorder for a snapshot, and writes it here if the process does not answer. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/session/requests.h"
#include "tools/control/control.h"
#include "tools/control/tracees.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

#define CAUSE "ctftrace snapshot"

/* Root does not write where another user's process says. */
static bool may_write_it_here(const struct buffer *buffer) {
  struct stat status;
  return !buffer->header->settings.packing && fstat(buffer->fd, &status) == 0 &&
         status.st_uid == geteuid();
}

/* For a process that is stopped, or whose launcher has died: reading its rings needs no help. */
static int write_it_here(struct buffer *buffer, const char *output, uint32_t ticket) {
  struct drain drain = {
      .buffer = buffer, .output = output, .snapshot_ticket = ticket, .complained = true};
  drain_init(&drain);
  buffer->header->latest = clock_read_pair(&drain.clock);
  STORE(buffer->header->snapshot_done, ticket);
  int error = drain_snapshot(&drain, CAUSE);
  drain_park(&drain);
  drain_free(&drain);
  return error;
}

static void wake_drain(struct buffer *buffer) {
  struct recording *recording;
  wakeup_post(recording_of(&recording, buffer->header) == 0 ? &recording->wakeup
                                                            : &buffer->header->wakeup);
  recording_close(recording);
}

static int take_snapshot(struct buffer *buffer, const char *output) {
  struct buffer_header *header = buffer->header;
  uint32_t ticket = request_snapshot(header, CAUSE);
  wake_drain(buffer);
  for (uint64_t began = monotonic_ns(); !served(&header->snapshot_done, ticket);) {
    uint32_t seen = LOAD(header->snapshot_done);
    bool ignored =
        LOAD(header->snapshot_copied) == seen && !served(&header->snapshot_copied, ticket);
    uint64_t waited = monotonic_ns() - began;
    if (ignored && waited > 3 * SECOND && may_write_it_here(buffer))
      return write_it_here(buffer, output, ticket);
    if (ignored && (waited > 30 * SECOND || LOAD(header->finished)))
      return -ETIMEDOUT;
    if (!ignored && !buffer_owner_lives(buffer) && !launcher_will_finish(header))
      return -ESRCH;
    if (!served(&header->snapshot_done, ticket))
      futex_wait(&header->snapshot_done, seen, 100 * MILLISECOND);
  }
  return LOAD(header->request_error);
}

static bool snapshot_of(struct buffer *buffer, struct output *out) {
  const struct buffer_header *header = buffer->header;
  char output[SETTINGS_MAX_PATH], folder[sizeof header->folder];
  if (!header->settings.flight) {
    complain("process %u records in stream mode, so its events are in its trace already; snapshots "
             "need --flight, or CTFTRACE_MODE=flight",
             header->process.pid);
    return false;
  }
  copy_shared_text(output, header->settings.output, sizeof output);
  int error = take_snapshot(buffer, output);
  if (error) {
    complain("no snapshot of process %u: %s", header->process.pid,
             error == -ETIMEDOUT ? "it does not answer" : error_text(error));
    return false;
  }
  copy_shared_text(folder, header->folder, sizeof folder);
  out_safe(out, output, strlen(output));
  out_text(out, *output ? "/" : "");
  out_safe(out, folder, strlen(folder));
  out_char(out, '\n');
  return true;
}

int snapshot_process(const char *pid) {
  struct tracees tracees;
  struct output out;
  bool good = true;
  tracees_require(&tracees, pid);
  out_open(&out, NULL);
  for (size_t i = 0; i < tracees.count; i++)
    good &= snapshot_of(&tracees.buffers[i], &out);
  out_close(&out);
  tracees_close(&tracees);
  return good ? EXIT_GOOD : EXIT_FAILED;
}
