/* The process tree: joins the images of one pid, hands descriptors down, and notes how each ends.
 * A child's first event may come before or after its parent's word of it, so either makes it. */
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/values.h"
#include "common/format/environment.h"
#include "common/format/rewritten.h"
#include "tools/analysis/event.h"
#include "tools/util/message.h"
#include "tools/util/selection.h"

static bool is_selected(const struct analysis *analysis, const struct process *process) {
  return selects_process(analysis->options.processes, process->pid, process->name);
}

static struct process *living(const struct analysis *analysis, int64_t pid) {
  return pid < 0 ? NULL : map_pointer(&analysis->living, (uint64_t)pid + 1);
}

static struct process *new_process(struct analysis *analysis, int64_t pid, int64_t parent_pid,
                                   const struct process *parent, int64_t now_ns) {
  uint32_t index = analysis->processes.count;
  struct process *process =
      dict_get(&analysis->processes, &index, sizeof index, sizeof *process, NULL);
  *process = (struct process){index, pid, parent_pid, "", "", .start_ns = now_ns, .end_ns = now_ns};
  if (parent) {
    process->name = parent->name;
    process->command = parent->command;
    descriptors_inherit(&process->descriptors, &parent->descriptors, now_ns);
  }
  if (pid >= 0)
    map_put(&analysis->living, (uint64_t)pid + 1)->pointer = process;
  return process;
}

/* Images */

static int64_t env_number(const struct ctfread_trace *trace, const char *name, int64_t otherwise) {
  const struct ctfread_value *value = ctfread_trace_env(trace, name);
  return is_integer(value) ? value->i : otherwise;
}

static const char *env_text(struct analysis *analysis, const struct image *image,
                            const char *name) {
  return lasting_text(analysis, ctfread_trace_env(image->trace, name));
}

static struct process *process_of_image(struct analysis *analysis, const struct image *image,
                                        int64_t pid, int64_t now_ns) {
  struct process *process = living(analysis, pid);
  if (process && !process->end && (!process->image || (process->in_exec && !image->forked)))
    return process;
  int64_t parent_pid = env_number(image->trace, ENV_PARENT_PID, -1);
  return new_process(analysis, pid, parent_pid, living(analysis, parent_pid), now_ns);
}

static void attach(struct analysis *analysis, struct image *image, struct process *process) {
  if (process->image) {
    memory_end_image(analysis, process->image, false);
    symbols_forget(analysis->symbols, process->image->trace);
  }
  process->image = image;
  process->in_exec = false;
  process->name = env_text(analysis, image, ENV_PROGRAM);
  process->command = env_text(analysis, image, ENV_COMMAND);
  if (!*process->name && ctfread_trace_env(image->trace, ENV_PROCESS_NUMBER))
    process->name = analysis_text(analysis, "?"); /* The folder has another process's name. */
  if (!*process->name)
    process->name = analysis_text(analysis, "%s", basename(ctfread_trace_path(image->trace)));
  if (!*process->command)
    process->command = process->name;
  if (!image->forked || !process->descriptors.cwd)
    process->descriptors.cwd = env_text(analysis, image, ENV_CWD);
  image->process = process;
  image->selected = is_selected(analysis, process);
  process->selected = image->selected;
}

struct image *image_of(struct analysis *analysis, const struct ctfread_item *item,
                       int64_t time_ns) {
  size_t index = ctfread_trace_process(item->trace);
  if (GROWN(analysis->images, analysis->image_count, index))
    return analysis->images[index];
  struct image *image = analysis->images[index] = must_have(calloc(1, sizeof *image));
  image->trace = item->trace;
  image->forked = env_number(item->trace, ENV_FORKED, 0);
  int64_t pid = env_number(item->trace, ENV_PID, ctfread_pid(item));
  attach(analysis, image, process_of_image(analysis, image, pid, time_ns));
  return image;
}

struct thread *thread_of(struct analysis *analysis, const struct event *event) {
  int64_t tid = ctfread_tid(event->item);
  struct thread *thread = event->stream->thread;
  if (thread && thread->tid == tid)
    return thread;
  /* With no thread ids, only a stream keeps its scopes apart from another's. */
  const uint64_t key[] = {(uintptr_t)event->image, tid, tid < 0 ? (uintptr_t)event->stream : 0};
  bool fresh;
  thread = dict_get(&analysis->threads, key, sizeof key, sizeof *thread, &fresh);
  if (fresh)
    *thread = (struct thread){event->image, event->image->process, tid,
                              .name = event->image->process->name};
  const struct ctfread_value *context = event->item->scope[CTFREAD_PACKET_CONTEXT];
  const char *name =
      lasting_text(analysis, context ? ctfread_member(context, "thread_name") : NULL);
  if (*name)
    thread->name = name;
  return event->stream->thread = thread;
}

/* Births */

static struct process *announce(struct analysis *analysis, struct event *event, int64_t pid) {
  struct process *parent = thread_of(analysis, event)->process, *child = living(analysis, pid);
  if (pid <= 0 || number(event, F_error))
    return NULL;
  if (!child || child->announced || child->start_ns < start_of(event)) {
    child = new_process(analysis, pid, parent->pid, parent, start_of(event));
    child->end_ns = event->time_ns;
    child->selected = is_selected(analysis, child);
  }
  child->announced = true;
  child->start_ns = start_of(event);
  return child;
}

static void begin_exec(struct analysis *analysis, struct event *event, struct process *process) {
  process->in_exec = true;
  process->next_command = event->subject = lasting_text(analysis, value_of(event, F_command));
}

void on_fork(struct analysis *analysis, struct event *event) {
  announce(analysis, event, integer(event, F_ret));
}

void on_clone(struct analysis *analysis, struct event *event) {
  if (!(number(event, F_flags) & CLONE_THREAD))
    on_fork(analysis, event);
}

/* Until its exec, the child writes into its parent's trace, under its own pid as the thread id. */
void on_vfork(struct analysis *analysis, struct event *event) {
  struct thread *thread = thread_of(analysis, event);
  if (number(event, F_ret) || thread->tid == event->image->process->pid)
    return;
  thread->process = event->image->process;
  struct process *child = announce(analysis, event, thread->tid);
  if (child)
    thread->process = child;
}

void on_spawn(struct analysis *analysis, struct event *event) {
  struct process *child = announce(analysis, event, integer(event, F_pid));
  if (child && !child->image)
    begin_exec(analysis, event, child);
}

void on_exec(struct analysis *analysis, struct event *event) {
  struct process *process = thread_of(analysis, event)->process;
  process->end_ns = event->time_ns;
  if (number(event, F_error))
    process->in_exec = false;
  else
    begin_exec(analysis, event, process);
}

/* Ends */

static void end_process(struct analysis *analysis, struct process *process, int status) {
  process->end = WIFEXITED(status) ? END_EXITED : END_KILLED;
  process->end_code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
  if (process->image) {
    analysis->memory.cut_short += process->end == END_KILLED && process->image->blocks.count;
    memory_end_image(analysis, process->image, !process->in_exec);
  }
}

void on_exit_call(struct analysis *analysis, struct event *event) {
  struct process *process = thread_of(analysis, event)->process;
  process->end_ns = event->time_ns;
  process->in_exec = false;
  end_process(analysis, process, W_EXITCODE((int)(number(event, F_status) & 0xff), 0));
}

/* A handler may yet recover from the signal, so the heap stays, and a later exit corrects this. */
void on_crash(struct analysis *analysis, struct event *event) {
  struct process *process = thread_of(analysis, event)->process;
  process->end = END_KILLED;
  process->end_code = (int)number(event, F_signal);
  process->crashed_in = symbols_stack(analysis->symbols, event->item);
}

void on_wait(struct analysis *analysis, struct event *event) {
  on_idle_wait(analysis, event);
  int status = (int)number(event, F_status);
  struct process *child =
      integer(event, F_ret) > 0 ? living(analysis, integer(event, F_ret)) : NULL;
  if (!child || !(WIFEXITED(status) || WIFSIGNALED(status)))
    return;
  if (!child->end)
    child->end_ns = event->time_ns;
  end_process(analysis, child, status);
  descriptors_free(&child->descriptors);
  if (child->image)
    symbols_forget(analysis->symbols, child->image->trace);
}

/* The signal that a cause names, or 0. */
static int killer_in(const struct ctfread_value *cause) {
  static const char prefix[] = CAUSE_KILLED;
  if (!cause || cause->kind != CTFREAD_STRING || strncmp(cause->text, prefix, strlen(prefix)) != 0)
    return 0;
  return parse_signal(span_of(cause->text + strlen(prefix)));
}

/* A snapshot has every process of its recording, but its cause is of one. */
static int killer_of(const struct ctfread_trace *trace) {
  int64_t cause_of = env_number(trace, ENV_SNAPSHOT_PROCESS, 0);
  bool is_own_cause = env_number(trace, ENV_PROCESS_NUMBER, cause_of) == cause_of &&
                      !(ctfread_trace_flags(trace) & CTFREAD_SEVERAL);
  return killer_in(ctfread_trace_env(trace, ENV_END_CAUSE))
             ?: is_own_cause ? killer_in(ctfread_trace_env(trace, ENV_SNAPSHOT_CAUSE))
                             : 0;
}

/* The command's own parent is `ctftrace record`, which tells of a kill in the environment. */
void processes_finish(struct analysis *analysis) {
  const struct ctfread *reader = analysis->reader;
  for (size_t i = 0; i < ctfread_trace_count(reader) && analysis->options.end_ns == INT64_MAX;
       i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(reader, i);
    size_t index = ctfread_trace_process(trace);
    int signal = killer_of(trace);
    if (signal && index < analysis->image_count && analysis->images[index])
      end_process(analysis, analysis->images[index]->process, W_EXITCODE(0, signal));
  }
}

void processes_free(struct analysis *analysis) {
  DICT_EACH(struct process, process, analysis->processes)
    descriptors_free(&process->descriptors);
  for (size_t i = 0; i < analysis->image_count; i++)
    free(analysis->images[i]);
  free(analysis->images);
  map_free(&analysis->living);
}
