/* Parses the files in /proc. Any of them may go at any moment. */
#include "tools/control/proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/sys.h"

FILE *proc_open(pid_t pid, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  return fopen(path, "re");
}

uint32_t proc_inner_id(pid_t id, bool *is_nested) {
  char line[256];
  uint32_t inner = id;
  bool has_several = false;
  FILE *status = proc_open(id, "status");
  while (status && fgets(line, sizeof line, status))
    if (!strncmp(line, "NSpid:", 6) && strrchr(line, '\t')) {
      inner = strtoul(strrchr(line, '\t'), NULL, 10);
      has_several = strchr(line, '\t') != strrchr(line, '\t');
    }
  if (status)
    fclose(status);
  if (is_nested)
    *is_nested = has_several;
  return inner;
}

struct listing {
  void (*visit)(pid_t id, void *context);
  void *context;
};

static bool visit_entry(int dir, const char *name, void *context) {
  (void)dir;
  const struct listing *listing = context;
  pid_t id = (pid_t)strtol(name, NULL, 10);
  if (id > 0)
    listing->visit(id, listing->context);
  return true;
}

void proc_list(pid_t pid, void (*visit)(pid_t id, void *context), void *context) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/task", pid);
  sys_list(AT_FDCWD, pid ? path : "/proc", visit_entry, &(struct listing){visit, context});
}

/* The name stands in brackets, and may hold brackets and blanks itself. */
bool proc_read_thread(pid_t pid, pid_t tid, struct proc_thread *thread) {
  enum { STATE = 3, USER_TIME = 14, SYSTEM_TIME, START_TIME = 22 }; /* As proc(5) counts. */
  char path[64], text[1024] = {0};
  snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
  sys_read_file(AT_FDCWD, path, text, sizeof text - 1);
  char *name = strchr(text, '('), *at = strrchr(text, ')');
  if (!name || !at || at < name || strlen(at) < 3)
    return false;
  *thread = (struct proc_thread){.state = at[2]};
  snprintf(thread->name, sizeof thread->name, "%.*s", (int)(at - name - 1), name + 1);
  uint64_t fields[START_TIME + 1], tick_ns = SECOND / sysconf(_SC_CLK_TCK);
  at += 3;
  for (int i = STATE + 1; i <= START_TIME; i++)
    fields[i] = strtoull(at, &at, 10);
  thread->cpu_ns = (fields[USER_TIME] + fields[SYSTEM_TIME]) * tick_ns;
  thread->started_ns = fields[START_TIME] * tick_ns;
  return true;
}

/* A process that is not dumpable hides its mappings, as does one whose first thread has ended. */
enum answer { NO, HIDDEN, YES };

static enum answer has_mapping(pid_t pid, const char *mapping) {
  char *line = NULL;
  size_t size = 0;
  enum answer answer = HIDDEN;
  FILE *maps = proc_open(pid, "maps");
  while (maps && answer != YES && getline(&line, &size, maps) > 0)
    answer = strstr(line, mapping) ? YES : NO;
  if (maps)
    fclose(maps);
  free(line);
  return answer;
}

/* The key is the inner id, and above it how many others with that id came before. */
static void note_if_nested(pid_t pid, void *nested) {
  bool is_nested;
  uint64_t key = proc_inner_id(pid, &is_nested);
  while (is_nested && map_find(nested, key))
    key += 1ULL << 32;
  if (is_nested)
    map_put(nested, key)->value = pid;
}

pid_t proc_find(uint32_t inner, const char *mapping, struct map *nested) {
  const uint64_t is_listed = UINT32_MAX; /* No pid is that large. */
  struct proc_thread first;
  bool is_nested;
  pid_t pid = (pid_t)inner;
  proc_inner_id(pid, &is_nested);
  enum answer answer =
      !is_nested && proc_read_thread(pid, pid, &first) ? has_mapping(pid, mapping) : NO;
  if (answer == YES)
    return pid;
  if (!map_find(nested, is_listed)) {
    map_put(nested, is_listed);
    proc_list(0, note_if_nested, nested);
  }
  unsigned hidden = answer == HIDDEN;
  const struct map_entry *other;
  for (uint64_t key = inner; (other = map_find(nested, key)); key += 1ULL << 32) {
    answer = has_mapping((pid_t)other->value, mapping);
    if (answer == YES)
      return (pid_t)other->value;
    if (answer == HIDDEN && !hidden++)
      pid = (pid_t)other->value;
  }
  return hidden == 1 ? pid : 0;
}
