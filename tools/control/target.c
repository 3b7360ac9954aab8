/* Finds the buffer of a running process. Nothing here sends a signal. */
#include "tools/control/target.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libctftrace/session/recording.h"
#include "libctftrace/session/requests.h"
#include "tools/util/message.h"

static void keep(struct target *target, const struct buffer *buffer) {
  target->buffers = grow_to_hold(target->buffers, &target->capacity, target->count, sizeof *buffer);
  target->buffers[target->count++] = *buffer;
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
static void look_in_maps(struct target *target) {
  char line[512], path[600];
  FILE *maps = open_proc(target->pid, "maps");
  while (maps && !target->count && fgets(line, sizeof line, maps)) {
    const char *name = strstr(line, SHARED_MEMORY_DIR "/ctftrace-");
    if (!name || !strstr(line, " 00000000 ") || strstr(name, "-page-"))
      continue;
    snprintf(path, sizeof path, "/proc/%d/root%.*s", target->pid, (int)strcspn(name, "\n"), name);
    struct buffer buffer;
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || buffer_open_fd(&buffer, fd))
      continue;
    if (buffer.header->process.pid == inner_pid(target->pid) && is_live(&buffer))
      keep(target, &buffer);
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
  struct target *target = context;
  struct buffer buffer;
  char mark[24];
  snprintf(mark, sizeof mark, "-%d-", target->pid);
  int error = buffer_open(&buffer, address, false);
  if (error) {
    if (address.name && strstr(address.name, mark))
      target->error = error;
    return;
  }
  bool launched = is_drained_by(&buffer, target->pid);
  if (is_live(&buffer) && (launched || buffer.header->process.pid == (uint32_t)target->pid)) {
    target->is_launcher |= launched;
    keep(target, &buffer);
  } else {
    buffer_close(&buffer);
  }
}

int target_find(struct target *target, pid_t pid) {
  char path[32];
  *target = (struct target){.pid = pid, .error = -ENOENT};
  snprintf(path, sizeof path, "/proc/%d", pid);
  if (access(path, F_OK) != 0 && access("/proc/self", F_OK) == 0)
    return -ESRCH;
  look_in_maps(target);
  if (!target->count)
    buffers_find(0, consider, target);
  return target->count ? 0 : target->error;
}

void target_require(struct target *target, const char *operand) {
  struct span text = span_trim(span_of(operand));
  char *end;
  long long pid = strtoll(text.at, &end, 10);
  if (!text.length || end != text.at + text.length || pid <= 0 || pid > INT_MAX)
    die(EXIT_USAGE, "%s: not a pid; `ctftrace ps` lists the processes that record", operand);
  int error = target_find(target, (pid_t)pid);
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

void target_close(struct target *target) {
  for (size_t i = 0; i < target->count; i++)
    buffer_close(&target->buffers[i]);
  free(target->buffers);
}

void wake_drain(struct buffer *buffer) {
  struct recording *recording;
  bell_ring(recording_of(&recording, buffer->header) == 0 ? &recording->bell
                                                          : &buffer->header->bell);
  recording_close(recording);
}
