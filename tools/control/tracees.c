/* Finds the buffer of a running process. Nothing here sends a signal. */
#include "tools/control/tracees.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format/files.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ring/catalog.h"
#include "libctftrace/session/recording.h"
#include "tools/util/message.h"

static void keep(struct tracees *tracees, const struct buffer *buffer) {
  tracees->buffers =
      grow_to_hold(tracees->buffers, &tracees->capacity, tracees->count, sizeof *buffer);
  tracees->buffers[tracees->count++] = *buffer;
}

static FILE *open_proc(pid_t pid, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  return fopen(path, "re");
}

/* What the process takes its pid to be, which differs inside a container. */
static uint32_t inner_pid(pid_t pid) {
  char line[256];
  uint32_t inner = pid;
  FILE *status = open_proc(pid, "status");
  while (status && fgets(line, sizeof line, status))
    if (!strncmp(line, "NSpid:", 6) && strrchr(line, '\t'))
      inner = strtoul(strrchr(line, '\t'), NULL, 10);
  if (status)
    fclose(status);
  return inner;
}

static bool is_live(struct buffer *buffer) {
  return buffer_owner_lives(buffer) && !LOAD(buffer->header->finished);
}

/* Through its own mappings and root, so that a process in a container is found too. */
static void look_in_maps(struct tracees *tracees) {
  char line[512], path[600];
  FILE *maps = open_proc(tracees->pid, "maps");
  while (maps && !tracees->count && fgets(line, sizeof line, maps)) {
    const char *name = strstr(line, SHARED_MEMORY_DIR "/" SHARED_FILE_PREFIX);
    if (!name || !strstr(line, " 00000000 ") || strstr(name, PAGE_INFIX))
      continue;
    snprintf(path, sizeof path, "/proc/%d/root%.*s", tracees->pid, (int)strcspn(name, "\n"), name);
    struct buffer buffer;
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || buffer_open_fd(&buffer, fd))
      continue;
    if (buffer.header->process.pid == inner_pid(tracees->pid) && is_live(&buffer))
      keep(tracees, &buffer);
    else
      buffer_close(&buffer);
  }
  if (maps)
    fclose(maps);
}

static bool is_drained_by(const struct buffer *buffer, pid_t pid) {
  struct recording *recording;
  bool drained = recording_of(&recording, buffer->header) == 0 &&
                 (LOAD(recording->launcher.word) & FUTEX_TID_MASK) == (uint32_t)pid;
  recording_close(recording);
  return drained;
}

static void consider(struct buffer_address address, void *context) {
  struct tracees *tracees = context;
  struct buffer buffer;
  char mark[24];
  snprintf(mark, sizeof mark, "-%d-", tracees->pid);
  int error = buffer_open(&buffer, address, false);
  if (error) {
    if (address.name && strstr(address.name, mark))
      tracees->error = error;
    return;
  }
  bool launched = is_drained_by(&buffer, tracees->pid);
  if (is_live(&buffer) && (launched || buffer.header->process.pid == (uint32_t)tracees->pid)) {
    tracees->is_launcher |= launched;
    keep(tracees, &buffer);
  } else {
    buffer_close(&buffer);
  }
}

int tracees_find(struct tracees *tracees, pid_t pid) {
  char path[32];
  *tracees = (struct tracees){.pid = pid, .error = -ENOENT};
  snprintf(path, sizeof path, "/proc/%d", pid);
  if (access(path, F_OK) != 0 && access("/proc/self", F_OK) == 0)
    return -ESRCH;
  look_in_maps(tracees);
  if (!tracees->count)
    buffers_find(0, consider, tracees);
  return tracees->count ? 0 : tracees->error;
}

void tracees_require(struct tracees *tracees, const char *operand) {
  struct span text = span_trim(span_of(operand));
  char *end;
  long long pid = strtoll(text.at, &end, 10);
  if (!text.length || end != text.at + text.length || pid <= 0 || pid > INT_MAX)
    die(EXIT_USAGE, "%s: not a pid; `ctftrace ps` lists the processes that record", operand);
  int error = tracees_find(tracees, (pid_t)pid);
  if (error == -ESRCH)
    die(EXIT_FAILED, "%lld: no such process", pid);
  if (error == -EACCES)
    die(EXIT_FAILED, "process %lld belongs to another user; only that user or root may control it",
        pid);
  if (error == -EPROTONOSUPPORT)
    die(EXIT_FAILED, "process %lld runs a later version of ctftrace than this command", pid);
  if (error)
    die(EXIT_FAILED,
        "process %lld is not traced; start it under `ctftrace record`, or with "
        "CTFTRACE_OUTPUT set",
        pid);
}

void tracees_close(struct tracees *tracees) {
  for (size_t i = 0; i < tracees->count; i++)
    buffer_close(&tracees->buffers[i]);
  free(tracees->buffers);
}

void registered_events(struct buffer *buffer, void (*visit)(const char *description, void *context),
                       void *context) {
  uint64_t end = catalog_end(buffer), offset = 0;
  for (struct record record; catalog_next(buffer, end, &offset, &record);)
    if (record_text(&record) && description_valid(record_text(&record)))
      visit(record_text(&record), context);
}
