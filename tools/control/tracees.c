/* Finds the buffer of a running process. Nothing here sends a signal. */
#include "tools/control/tracees.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/format/files.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ring/catalog.h"
#include "tools/control/buffers.h"
#include "tools/util/message.h"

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

struct search {
  struct tracees *tracees;
  uint32_t pid; /* As the process itself has it. */
};

static bool consider(struct found_buffer *found, void *context) {
  const struct search *search = context;
  struct tracees *tracees = search->tracees;
  const struct config *config = found->recording ? found->recording->config : NULL;
  bool is_record =
      config && config->external && (LOAD(config->attendant.word) & FUTEX_TID_MASK) == search->pid;
  if (!found->lives || LOAD(found->buffer.header->finished) ||
      (!is_record && found->buffer.header->process.pid != search->pid))
    return false;
  tracees->is_record |= is_record;
  snprintf(tracees->recording, sizeof tracees->recording, "%s",
           config ? found->recording->path : "");
  tracees->buffers =
      grow_to_hold(tracees->buffers, &tracees->capacity, tracees->count, sizeof found->buffer);
  tracees->buffers[tracees->count++] = found->buffer;
  return true;
}

/* Through its own mappings and root, so that a process in a container is found too. */
static void look_in_maps(struct tracees *tracees) {
  char line[RECORDING_PATH_SIZE + 256], path[sizeof line + 32];
  FILE *maps = open_proc(tracees->pid, "maps");
  if (!maps && errno == EACCES)
    tracees->error = -EACCES;
  while (maps && !tracees->count && fgets(line, sizeof line, maps)) {
    const char *name = strchr(line, '/'), *end = strstr(line, "/" PAGE_FILE "\n");
    if (!end || !strstr(line, SHARED_FILE_PREFIX))
      continue;
    /* After a chroot, its own root no longer leads there. */
    for (int by_root = 1; by_root >= 0 && !tracees->count; by_root--) {
      snprintf(path, sizeof path, "/proc/%d/root%.*s", by_root ? tracees->pid : getpid(),
               (int)(end - name), name);
      int error =
          recording_visit(path, consider, &(struct search){tracees, inner_pid(tracees->pid)});
      tracees->error = error == -EACCES || error == -EPROTONOSUPPORT ? error : tracees->error;
    }
  }
  if (maps)
    fclose(maps);
}

int tracees_find(struct tracees *tracees, pid_t pid) {
  char path[32];
  *tracees = (struct tracees){.pid = pid, .error = -ENOENT};
  snprintf(path, sizeof path, "/proc/%d", pid);
  if (access(path, F_OK) != 0 && access("/proc/self", F_OK) == 0)
    return -ESRCH;
  look_in_maps(tracees);
  if (!tracees->count)
    buffers_visit(0, NULL, consider, &(struct search){tracees, pid});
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
    die(EXIT_FAILED, "process %lld runs another version of ctftrace than this command", pid);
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
