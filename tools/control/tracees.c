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
#include "tools/control/proc.h"
#include "tools/util/message.h"

struct search {
  buffer_visitor *visit;
  void *context;
  uint32_t pid; /* As the process itself has it. */
  bool has_found;
  int error;
};

static bool is_recorded_by(const struct found_buffer *found, uint32_t pid) {
  const struct config *config = found->recording ? found->recording->config : NULL;
  return config && config->external && (LOAD(config->attendant.word) & FUTEX_TID_MASK) == pid;
}

static bool consider(struct found_buffer *found, void *context) {
  struct search *search = context;
  if (!found->lives || LOAD(found->buffer.header->finished) ||
      (!is_recorded_by(found, search->pid) && found->buffer.header->process.pid != search->pid))
    return false;
  search->has_found = true;
  return search->visit(found, search->context);
}

/* Through its own mappings and root, so that a process in a container is found too. */
static void look_in_maps(struct search *search, pid_t pid) {
  char line[RECORDING_PATH_SIZE + 256], path[sizeof line + 32];
  FILE *maps = proc_open(pid, "maps");
  if (!maps && errno == EACCES)
    search->error = -EACCES;
  while (maps && !search->has_found && fgets(line, sizeof line, maps)) {
    const char *name = strchr(line, '/'), *end = strstr(line, "/" PAGE_FILE "\n");
    if (!end || !strstr(line, SHARED_FILE_PREFIX))
      continue;
    /* After a chroot, its own root no longer leads there. */
    for (int by_root = 1; by_root >= 0 && !search->has_found; by_root--) {
      snprintf(path, sizeof path, "/proc/%d/root%.*s", by_root ? pid : getpid(), (int)(end - name),
               name);
      int error = recording_visit(path, consider, search);
      search->error = error == -EACCES || error == -EPROTONOSUPPORT ? error : search->error;
    }
  }
  if (maps)
    fclose(maps);
}

int tracees_visit(pid_t pid, buffer_visitor *visit, void *context) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d", pid);
  if (access(path, F_OK) != 0 && access("/proc/self", F_OK) == 0)
    return -ESRCH;
  struct search search = {visit, context, proc_inner_id(pid, NULL), .error = -ENOENT};
  look_in_maps(&search, pid);
  search.pid = pid;
  if (!search.has_found)
    buffers_visit(0, NULL, consider, &search);
  return search.has_found ? 0 : search.error;
}

static bool keep(struct found_buffer *found, void *context) {
  struct tracees *tracees = context;
  tracees->is_record =
      tracees->is_record || is_recorded_by(found, proc_inner_id(tracees->pid, NULL));
  snprintf(tracees->recording, sizeof tracees->recording, "%s",
           found->recording ? found->recording->path : "");
  tracees->buffers =
      grow_to_hold(tracees->buffers, &tracees->capacity, tracees->count, sizeof found->buffer);
  tracees->buffers[tracees->count++] = found->buffer;
  return true;
}

int tracees_find(struct tracees *tracees, pid_t pid) {
  *tracees = (struct tracees){.pid = pid};
  return tracees_visit(pid, keep, tracees);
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
