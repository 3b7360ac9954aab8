/* Reads perf-PID.map; see jit.h. Anyone may write /tmp and pids come again, so a file there counts
 * only if its owner and its time fit the traced process. */
#include "tools/symbols/jit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/sys.h"
#include "common/base/usage.h"
#include "common/format/environment.h"
#include "tools/util/message.h"
#include "tools/util/now.h"
#include "tools/util/order.h"
#include "tools/util/trace_values.h"

/* A process outlasts its last event, and a file's time lags by a tick. */
enum { AFTER_END_NS = 2000000000, TICK_NS = 20000000 };

struct jit_code {
  uint64_t start, end;
  uint64_t reach; /* The highest end of this one and those before it. */
  size_t line;
  const char *name;
};

/* Whether the process that has the pid now is old enough to be the traced one. */
static bool still_runs(const struct jit *jit, uid_t *user, int64_t *born_ns) {
  enum { START_TIME = 19 }; /* Words after the name. */
  char path[48], text[1024];
  struct stat status;
  snprintf(path, sizeof path, "/proc/%" PRId64 "/stat", jit->pid);
  long size = sys_read_file(AT_FDCWD, path, text, sizeof text - 1);
  text[size > 0 ? size : 0] = 0;
  const char *name_end = strrchr(text, ')');
  if (!name_end || stat(path, &status))
    return false;
  int64_t began_ns =
      now_on(CLOCK_REALTIME) - now_on(CLOCK_BOOTTIME) +
      (int64_t)(number_after_words(name_end + 1, START_TIME) * (SECOND / sysconf(_SC_CLK_TCK)));
  if (began_ns - TICK_NS > jit->start_ns)
    return false;
  *user = status.st_uid;
  *born_ns = began_ns;
  return true;
}

static const char *flaw_of(const struct jit *jit, const struct stat *file) {
  struct stat trace = {0};
  uid_t user = geteuid();
  int64_t written_ns = timespec_ns(file->st_mtim), born_ns = jit->start_ns;
  bool runs = !jit->was_replaced && still_runs(jit, &user, &born_ns);
  stat(ctfread_trace_path(jit->trace), &trace);
  if (file->st_uid && file->st_uid != geteuid() && file->st_uid != user &&
      file->st_uid != trace.st_uid)
    return "belongs to another user";
  if (written_ns + TICK_NS < born_ns)
    return "is older than the process";
  if (!runs && written_ns - (jit->was_replaced ? 0 : AFTER_END_NS) > jit->end_ns)
    return "was written after the trace's process";
  return NULL;
}

static bool is_of_this_host(const struct ctfread_trace *trace) {
  char host[HOST_NAME_MAX + 1] = "";
  const struct ctfread_value *traced = ctfread_trace_env(trace, ENV_HOST);
  gethostname(host, sizeof host - 1);
  return !is_string(traced) || !strcmp(traced->text, host);
}

static int open_regular(const char *path, int flags, struct stat *status) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags);
  if (fd >= 0 && (fstat(fd, status) || !S_ISREG(status->st_mode)))
    sys_close(&fd);
  return fd;
}

/* The user vouches for a file in a folder of --symbols. */
static int open_map(struct jit *jit) {
  struct stat status;
  int fd = -1;
  snprintf(jit->path, sizeof jit->path, "/tmp/perf-%" PRId64 ".map", jit->pid);
  for (size_t i = 0; fd < 0 && i < jit->locator->folder_count; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", jit->locator->folders[i], basename(jit->path));
    fd = open_regular(path, 0, &status);
  }
  if (fd < 0 && is_of_this_host(jit->trace) &&
      (fd = open_regular(jit->path, O_NOFOLLOW, &status)) >= 0 &&
      (jit->flaw = flaw_of(jit, &status)))
    sys_close(&fd);
  return fd;
}

/* "START SIZE NAME", with both numbers in hexadecimal. */
static void add_line(struct jit *jit, const char *line) {
  char *size_at, *name;
  uint64_t start = strtoull(line, &size_at, 16), size = strtoull(size_at, &name, 16);
  size_t length = strcspn(name, "\n");
  /* With no newline, the runtime is still writing it. */
  if (*size_at != ' ' || *name != ' ' || length < 2 || !name[length] || start + size <= start)
    return;
  GROWN(jit->codes, jit->capacity, jit->count) = (struct jit_code){
      start, start + size, 0, jit->count, dict_text(jit->names, name + 1, length - 1)};
  jit->count++;
}

static int by_start(const void *left, const void *right) {
  const struct jit_code *a = left, *b = right;
  return ORDER(a->start, b->start);
}

static void read_map(struct jit *jit) {
  int fd = open_map(jit);
  if (fd < 0)
    return;
  FILE *file = must_have(fdopen(fd, "r"));
  char *line = NULL;
  for (size_t room = 0; getline(&line, &room, file) > 0;)
    add_line(jit, line);
  free(line);
  fclose(file);
  if (jit->count)
    qsort(jit->codes, jit->count, sizeof *jit->codes, by_start);
  for (uint64_t i = 0, reach = 0; i < jit->count; i++)
    jit->codes[i].reach = reach = jit->codes[i].end > reach ? jit->codes[i].end : reach;
}

/* A map has no times, so an address that was used again may be of either function. */
static const char *either(struct jit *jit, const struct jit_code *last) {
  return dict_format(jit->names, "%s (or earlier code at its address)", last->name);
}

const char *jit_name(struct jit *jit, uint64_t address) {
  if (!jit->is_read)
    read_map(jit);
  jit->is_read = true;
  size_t begun = PARTITION_POINT(i, jit->count, jit->codes[i].start <= address);
  const struct jit_code *last = NULL;
  bool is_ambiguous = false;
  for (; begun && jit->codes[begun - 1].reach > address; begun--) {
    const struct jit_code *code = &jit->codes[begun - 1];
    if (code->end <= address)
      continue;
    is_ambiguous |= last && last->name != code->name;
    last = last && last->line > code->line ? last : code;
  }
  return !last ? NULL : is_ambiguous ? either(jit, last) : last->name;
}

void jit_free(struct jit *jit) {
  free(jit->codes);
}
