/* Drives the drain for `ctftrace record`; see tree.h. */
#include "tools/control/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/ctf/known.h"
#include "libctftrace/drain/standby.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/output.h"
#include "libctftrace/session/requests.h"
#include "tools/control/sink.h"
#include "tools/control/tracees.h"
#include "tools/control/workers.h"
#include "tools/util/files.h"
#include "tools/util/map.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

void tree_watch_rules(struct tree *tree, const char *source, const char *rules) {
  struct watched_rules *watched = &tree->watches[tree->watch_count];
  struct rules_error error;
  watched->source = source;
  watched->check.rules = &watched->rules;
  tree->watch_count +=
      rules_parse(&watched->rules, rules, &error) && rules_need_checking(&watched->rules);
}

void tree_note_event(const char *description, void *context) {
  struct tree *tree = context;
  for (size_t i = 0; i < tree->watch_count; i++)
    known_event(description, &tree->watches[i].check);
}

static uint64_t tend_sink(struct drain *drain) {
  return sink_work(drain->sink) * MILLISECOND;
}

/* It keeps nothing of ours open, and no signal but SIGKILL reaches it. */
static _Noreturn void be_standby(struct tree *tree, int maker, int output,
                                 struct sink *(*open_sink)(void *), void *context) {
  static struct recording recording;
  static struct drain drain = {.recording = &recording};
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  setsid();
  prctl(PR_SET_NAME, "ctftrace-standby");
  output = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
  dup2(maker, STDIN_FILENO);
  output = dup2(output, STDERR_FILENO + 1);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  sys_close_from(STDERR_FILENO + 1 + (output >= 0));
  /* Messages must find no trace file in their place. */
  if (open("/dev/null", O_WRONLY) < 0 || dup(STDOUT_FILENO) < 0)
    _exit(1);
  int temporary = tree->is_temporary ? openat(output, ".", O_RDONLY) : -1, error = 0;
  if (standby_await(&drain, tree->recording.path, STDIN_FILENO, output)) {
    drain.sink = open_sink ? open_sink(context) : NULL;
    error = standby_drain(&drain, tend_sink);
    sink_close(drain.sink);
  }
  /* Whoever finished the trace, `record` reads it for as long as it lives. */
  if (temporary >= 0 && flock(temporary, LOCK_EX) == 0 && !sys_is_deleted(temporary))
    remove_tree(tree->config.settings.output);
  _exit(!!error);
}

/* As pid 1 we would adopt it, and then wait for it. */
void tree_start_standby(struct tree *tree, struct sink *(*open_sink)(void *context),
                        void *context) {
  int obstacle = recording_place(&tree->recording, &tree->config), ends[2], status = -1, adopts = 0;
  if (!tree->recording.path[0])
    die(EXIT_FAILED, "cannot record under a file size limit below 1 MiB; raise `ulimit -f`");
  if (obstacle)
    warning("cannot use " SHARED_MEMORY_DIR ": %s; the buffers are in System V shared memory",
            error_text(obstacle));
  tree->standby = -1;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  if (getpid() == 1 || adopts || !children_share_pid_namespace() || pipe2(ends, O_CLOEXEC) != 0)
    return;
  void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
  pid_t parent = fork();
  if (!parent) {
    close(ends[1]);
    int output = open(tree->config.settings.output, O_PATH | O_DIRECTORY);
    pid_t standby = fork();
    if (!standby)
      be_standby(tree, ends[0], output, open_sink, context);
    _exit(standby < 0);
  }
  while (parent > 0 && waitpid(parent, &status, 0) < 0 && errno == EINTR)
    continue;
  signal(SIGCHLD, on_child);
  close(ends[0]);
  tree->standby = ends[1];
  tree->config.has_standby = status == 0;
}

/* The command's buffer is let go of a moment before its status can be had. */
static int status_of(struct drain *drain, uint32_t pid) {
  const struct child *child = ((struct tree *)drain)->child;
  siginfo_t info = {0};
  if (pid != (uint32_t)child->pid)
    return -1;
  if (child->ended)
    return child->status;
  for (int i = 0; !info.si_pid && i < 50 && !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
       i++)
    sleep_ns(info.si_pid ? 0 : MILLISECOND);
  if (!info.si_pid)
    return -1;
  return info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
}

struct ended_image {
  uint32_t serial, previous, pid;
  bool has_origin; /* Without the preload library, nothing says that an image came by exec. */
  bool has_events, ended_in_exec;
  char name[34];
};

static int by_serial(const void *left, const void *right) {
  const struct ended_image *a = left, *b = right;
  return ORDER(a->serial, b->serial);
}

uint64_t tree_count_processes(struct tree *tree) {
  uint64_t count = tree->drain.journal->totals.processes;
  struct map by_image = {0}, by_pid = {0}; /* Whether the process has been counted. */
  if (tree->image_count)
    qsort(tree->images, tree->image_count, sizeof *tree->images, by_serial);
  for (size_t i = 0; i < tree->image_count; i++) {
    const struct ended_image *image = &tree->images[i];
    const struct map_entry *before = image->has_origin ? map_find(&by_image, image->previous)
                                                       : map_find(&by_pid, image->pid + 1ULL);
    bool is_counted = before && before->value;
    count -= is_counted && image->has_events;
    is_counted |= image->has_events;
    map_put(&by_image, image->serial)->value = is_counted;
    map_put(&by_pid, image->pid + 1ULL)->value = is_counted;
  }
  map_free(&by_image);
  map_free(&by_pid);
  return count;
}

static const struct ended_image *last_image(const struct tree *tree, uint32_t pid) {
  const struct ended_image *last = NULL;
  for (size_t i = 0; i < tree->image_count; i++)
    if (tree->images[i].pid == pid && (!last || tree->images[i].serial > last->serial))
      last = &tree->images[i];
  return last;
}

const char *tree_program_of(const struct tree *tree, uint32_t pid) {
  const struct ended_image *image = last_image(tree, pid);
  return image && !image->ended_in_exec ? image->name : NULL;
}

static void note_end(struct drain *drain, struct buffer *buffer) {
  struct tree *tree = (struct tree *)drain;
  const struct process_info *process = &buffer->header->process;
  struct buffer_totals totals = buffer_totals(buffer);
  GROWN(tree->images, tree->image_capacity, tree->image_count) =
      (struct ended_image){buffer->header->serial,
                           process->previous,
                           process->pid,
                           process->parent || process->previous,
                           totals.written || totals.discarded,
                           .ended_in_exec = buffer->header->ending == ENDING_EXEC};
  copy_shared_text(tree->images[tree->image_count].name, process->name, sizeof tree->images->name);
  tree->image_count++;
  if (tree->watch_count)
    registered_events(buffer, tree_note_event, tree);
}

void tree_open(struct tree *tree, struct sink *sink) {
  struct drain *drain = &tree->drain;
  *drain = (struct drain){
      .recording = &tree->recording, .sink = sink, .status_of = status_of, .on_end = note_end};
  int error = recording_create(&tree->recording, &tree->config, NULL);
  if (!error && !standby_hold_off(&tree->recording))
    error = -ENOLCK;
  sys_close(&tree->standby);
  if (error || (error = drain_open(drain)) || (error = drain_lock(drain, SECOND))) {
    recording_remove(tree->recording.path);
    die(EXIT_FAILED, "cannot make the recording's shared files: %s", error_text(error));
  }
  drain->pool = tree->is_watched ? NULL : workers_start(drain);
  drain_settle(drain);
  drain_attend(drain);
}

static void tell_trouble(struct tree *tree) {
  struct page *page = tree->recording.page;
  log_drain_trouble(&tree->config.settings,
                    __atomic_exchange_n(&page->error_to_tell, 0, __ATOMIC_RELAXED),
                    __atomic_exchange_n(&page->damaged_pid, 0, __ATOMIC_RELAXED));
}

uint64_t tree_step(struct tree *tree, bool is_round) {
  uint64_t idle_ns = drain_step(&tree->drain, is_round);
  tell_trouble(tree);
  return smaller(idle_ns, tend_sink(&tree->drain));
}

bool tree_is_deserted(struct tree *tree) {
  recording_leave(&tree->recording, tree->drain.journal_fd);
  return recording_close(&tree->recording, tree->drain.journal_fd);
}

void tree_finish(struct tree *tree) {
  drain_finish(&tree->drain, "ctftrace record was interrupted");
  drain_attend_no_more(&tree->drain);
  tell_trouble(tree);
}

void tree_close(struct tree *tree) {
  drain_unlock(&tree->drain);
  drain_close(&tree->drain);
  if (tree->drain.pool)
    workers_stop(tree->drain.pool);
  free(tree->images);
}
