/* Asks a flight recorder for a snapshot, and writes it here if the process does not answer. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/snapshot.h"
#include "libctftrace/session/requests.h"
#include "tools/control/control.h"
#include "tools/control/tracees.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

#define CAUSE "ctftrace snapshot"

/* Root does not write where another user's process says. */
static bool may_write_it_here(const struct recording *recording) {
  struct stat status;
  return !recording->config->settings.packing && !recording->config->sends &&
         stat(recording->path, &status) == 0 && status.st_uid == geteuid();
}

/* For a drain that is stopped or dead: reading the rings needs no help from their process. Returns
 * false if another driver is in the middle of its work. */
static bool drain_here(struct recording *recording) {
  static struct drain drain;
  drain = (struct drain){.recording = recording};
  if (drain_open(&drain))
    return true;
  int error = drain_lock(&drain, 0);
  if (!error) {
    drain_step(&drain, false);
    drain_unlock(&drain);
  }
  drain_close(&drain);
  return error != -EAGAIN;
}

static void write_aside(struct recording *recording, uint32_t process) {
  static struct drain drain;
  drain = (struct drain){.recording = recording, .is_aside = true};
  if (drain_open(&drain))
    return;
  snapshot_write_aside(&drain, CAUSE, process);
  drain_close(&drain);
}

/* A process that is alone in its recording looks at its requests once a second. */
static int take_snapshot(struct recording *recording, struct buffer_header *header) {
  uint32_t ticket = request_snapshot(header, CAUSE);
  for (uint64_t began = monotonic_ns(); !served(&header->snapshot_done, ticket);) {
    uint32_t seen = LOAD(header->snapshot_done);
    uint64_t waited = monotonic_ns() - began;
    bool is_ignored = !served(&header->snapshot_copied, ticket);
    bool is_drained = recording->page && is_attended(recording->config);
    if (recording->page) {
      mark_wanted(recording->page, header->serial);
      wakeup_post(&recording->page->wakeup);
    }
    bool is_overdue = is_ignored && waited > SECOND;
    if (recording->page && (!is_drained || is_overdue) && may_write_it_here(recording) &&
        !drain_here(recording) && is_overdue)
      write_aside(recording, header->serial);
    if (served(&header->snapshot_done, ticket))
      break;
    if (LOAD(header->finished) || ((is_ignored || !is_drained) && waited > 30 * SECOND))
      return -ETIMEDOUT;
    futex_wait(&header->snapshot_done, seen, 100 * MILLISECOND);
  }
  return LOAD(header->request_error);
}

int snapshot_process(const char *pid) {
  static struct recording recording;
  struct tracees tracees;
  struct output out;
  tracees_require(&tracees, pid);
  /* Any process of a recording stands for all of it. */
  struct buffer_header *header = tracees.buffers->header;
  if (!header->flight)
    die(EXIT_FAILED,
        "process %u records in stream mode, so its events are in its trace already; snapshots "
        "need --flight, or CTFTRACE_MODE=flight",
        header->process.pid);
  int error = tracees.recording[0] ? recording_open(&recording, tracees.recording, ACCESS_LOOK) : 0;
  if (error || (error = take_snapshot(&recording, header)))
    die(EXIT_FAILED, "no snapshot of process %u: %s", header->process.pid,
        error == -ETIMEDOUT ? "it does not answer" : error_text(error));
  char output[SETTINGS_MAX_PATH], folder[FOLDER_SIZE];
  copy_shared_text(output, header->output, sizeof output);
  copy_shared_text(folder, header->snapshot, sizeof folder);
  out_open(&out, NULL);
  out_safe_text(&out, output);
  out_text(&out, *output ? "/" : "");
  out_safe_text(&out, folder);
  out_char(&out, '\n');
  out_close(&out);
  tracees_close(&tracees);
  return EXIT_GOOD;
}
