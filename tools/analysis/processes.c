/* The process tree: joins the images of one process, hands descriptors down, and notes how each
 * ends. A child's first event may come before or after its parent's word of it, so either makes it.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/values.h"
#include "common/format/environment.h"
#include "common/format/ids.h"
#include "common/format/rewritten.h"
#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"
#include "tools/util/message.h"
#include "tools/util/selection.h"

static bool is_selected(const struct analysis *analysis, const struct process *process) {
  return selects_process(analysis->options.processes, process->pid, process->name);
}

static uint64_t pid_key(uint32_t space, int64_t pid) {
  return ((uint64_t)space << 32 | (uint32_t)pid) + 1;
}

static struct process *living(const struct analysis *analysis, uint32_t space, int64_t pid) {
  return pid < 0 ? NULL : map_pointer(&analysis->living, pid_key(space, pid));
}

static void give_pid(struct analysis *analysis, struct process *process, uint32_t space,
                     int64_t pid) {
  process->space = space;
  process->pid = pid;
  if (pid >= 0) {
    map_put(&analysis->living, pid_key(space, pid))->pointer = process;
    process->pid_lives = map_put(&analysis->pid_lives, (uint64_t)pid + 1)->value++;
  }
}

static struct process *new_process(struct analysis *analysis, uint32_t space, int64_t pid,
                                   int64_t parent_pid, const struct process *parent,
                                   int64_t now_ns) {
  uint32_t index = analysis->processes.count;
  struct process *process =
      dict_get(&analysis->processes, &index, sizeof index, sizeof *process, NULL);
  *process = (struct process){index, pid, parent_pid, "", "", .start_ns = now_ns, .end_ns = now_ns};
  if (parent) {
    process->name = parent->name;
    process->command = parent->command;
    descriptors_inherit(&process->descriptors, &parent->descriptors, now_ns);
  }
  give_pid(analysis, process, space, pid);
  return process;
}

/* Images */

static const char *env_text(struct analysis *analysis, const struct image *image,
                            const char *name) {
  return lasting_text(analysis, ctfread_trace_env(image->trace, name));
}

/* Where the image of that number in the same recording is kept; NULL for the number 0. */
static struct image **numbered(struct analysis *analysis, const struct image *image,
                               const char *entry) {
  uint64_t number = env_number(image->trace, entry, 0);
  const uint64_t key[] = {number ? (uintptr_t)env_text(analysis, image, ENV_RECORDING_ID) : 0,
                          number};
  return number ? dict_get(&analysis->numbered, key, sizeof key, sizeof(void *), NULL) : NULL;
}

static struct process *process_numbered(struct analysis *analysis, const struct image *image,
                                        const char *entry) {
  struct image **named = numbered(analysis, image, entry);
  return named && *named ? (*named)->process : NULL;
}

static bool is_unmatched(const struct process *child) {
  return child->image ? !child->announced : !child->end;
}

static struct process *first_unmatched(struct process **list) {
  while (*list && !is_unmatched(*list))
    *list = (*list)->next_unmatched;
  return *list;
}

/* A child in a new pid namespace has one pid for itself, and another for its parent. Whichever of
 * the two is known first waits in the parent's list, the latest first, for the other. Where two
 * wait, either might be meant, and none is taken. */
static struct process *take_unmatched(struct process *parent, bool has_image, int64_t since_ns) {
  struct process *child = first_unmatched(&parent->unmatched);
  if (!child || (has_image ? !child->image || child->start_ns < since_ns : !!child->image))
    return NULL;
  const struct process *other = first_unmatched(&child->next_unmatched);
  if (other && !other->image == !child->image && (!has_image || other->start_ns >= since_ns))
    return NULL;
  parent->unmatched = child->next_unmatched;
  return child;
}

static void add_unmatched(struct process *parent, struct process *child) {
  child->next_unmatched = parent->unmatched;
  parent->unmatched = child;
}

static struct process *child_in_new_space(struct analysis *analysis, struct process *parent,
                                          int64_t pid, int64_t now_ns) {
  struct process *child = take_unmatched(parent, false, now_ns);
  if (child)
    give_pid(analysis, child, ++analysis->space_count, pid);
  else
    add_unmatched(parent, child = new_process(analysis, ++analysis->space_count, pid, parent->pid,
                                              parent, now_ns));
  return child;
}

/* Version 1 has only pids to go by. So has an image whose parent is of another recording. */
static struct process *process_of_image(struct analysis *analysis, const struct image *image,
                                        int64_t pid, int64_t now_ns) {
  struct process *process = process_numbered(analysis, image, ENV_PREVIOUS);
  if (process)
    return process;
  struct process *parent = process_numbered(analysis, image, ENV_PARENT);
  int64_t parent_pid = env_number(image->trace, ENV_PARENT_PID, -1);
  if (parent && !parent_pid)
    return child_in_new_space(analysis, parent, pid, now_ns);
  uint32_t space = parent ? parent->space : 0;
  process = living(analysis, space, pid);
  if (process && !process->end && (!process->image || (process->in_exec && !image->forked)))
    return process;
  if (parent)
    return new_process(analysis, space, pid, parent->pid, parent, now_ns);
  /* Two that run at once under one pid are in two namespaces. */
  if (process && !process->end && env_number(image->trace, ENV_VERSION, 1) > 1)
    space = ++analysis->space_count;
  if (!env_number(image->trace, ENV_PARENT, 0))
    parent = living(analysis, space, parent_pid);
  return new_process(analysis, space, pid, parent_pid, parent, now_ns);
}

static void attach(struct analysis *analysis, struct image *image, struct process *process) {
  if (process->image) {
    memory_end_image(analysis, process->image, false);
    symbols_forget(analysis->symbols, process->image->trace);
  }
  process->image = image;
  process->end = END_UNKNOWN;
  process->in_exec = false;
  process->name = env_text(analysis, image, ENV_PROGRAM);
  process->command = env_text(analysis, image, ENV_COMMAND);
  if (!*process->name && ctfread_trace_env(image->trace, ENV_PROCESS_NUMBER))
    process->name = analysis_text(analysis, "?"); /* The folder has another process's name. */
  if (!*process->name)
    process->name = analysis_text(analysis, "%s", basename(ctfread_trace_path(image->trace)));
  if (!*process->command)
    process->command = process->name;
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
  image->status_ns = image->earlier_status_ns = INT64_MIN;
  struct image **place = numbered(analysis, image, ENV_PROCESS_NUMBER);
  if (place)
    *place = image;
  /* Traces of format version 1 do not say. */
  image->page_size = (uint32_t)env_number(item->trace, ENV_PAGE_SIZE, 0) ?: 4096;
  image->forked = env_number(item->trace, ENV_FORKED, 0);
  int64_t pid = env_number(item->trace, ENV_PID, ctfread_pid(item));
  attach(analysis, image, process_of_image(analysis, image, pid, time_ns));
  return image;
}

/* Threads */

struct thread *thread_with_tid(const struct image *image, int64_t tid) {
  return map_pointer(&image->threads, (uint64_t)tid + 1);
}

/* With no thread ids, only a stream keeps its scopes apart from another's. */
static uint64_t thread_key(const struct event *event, int64_t tid) {
  return tid < 0 ? (uintptr_t)event->stream : (uint64_t)tid + 1;
}

static struct thread *new_thread(struct analysis *analysis, const struct event *event,
                                 int64_t tid) {
  struct process *process = event->image->process;
  size_t index = analysis->threads.count;
  struct thread *thread = dict_get(&analysis->threads, &index, sizeof index, sizeof *thread, NULL);
  struct map_entry *entry = map_put(&event->image->threads, thread_key(event, tid));
  const struct thread *earlier = entry->pointer;
  if (earlier && earlier->time)
    earlier->time->next_with_tid_ns = event->time_ns;
  *thread = (struct thread){event->image, process, tid, .name = process->name,
                            .has_reused_tid = entry->pointer};
  return entry->pointer = thread;
}

struct thread *thread_numbered(struct analysis *analysis, const struct event *event, int64_t tid) {
  return map_pointer(&event->image->threads, thread_key(event, tid))
             ?: new_thread(analysis, event, tid);
}

struct thread *thread_of(struct analysis *analysis, const struct event *event) {
  int64_t tid = ctfread_tid(event->item);
  struct thread *thread = event->stream->thread;
  if (thread && thread->tid == tid && !thread->is_replaced)
    return thread;
  thread = thread_numbered(analysis, event, tid);
  const struct ctfread_value *context = event->item->scope[CTFREAD_PACKET_CONTEXT];
  const char *name =
      lasting_text(analysis, context ? ctfread_member(context, "thread_name") : NULL);
  if (*name)
    thread->name = name;
  return event->stream->thread = thread;
}

/* A signal handler may have written events before this one. */
static struct thread *begin_thread(struct analysis *analysis, const struct event *event) {
  int64_t tid = ctfread_tid(event->item);
  struct thread *thread = map_pointer(&event->image->threads, thread_key(event, tid));
  if (thread && (thread->has_started || thread->has_ended)) {
    scopes_abandon(analysis, thread, event->time_ns);
    new_thread(analysis, event, tid);
    event->stream->thread = NULL;
  }
  thread = thread_of(analysis, event);
  thread->has_started = true;
  return thread;
}

void on_thread_start(struct analysis *analysis, struct event *event) {
  begin_thread(analysis, event);
}

/* The earlier one ended unseen, at some time after its last event. */
void on_new_thread(struct analysis *analysis, struct event *event) {
  const struct ctfread_value *tid = ctfread_field(event->item, "thread");
  struct thread *earlier = is_integer(tid) ? thread_with_tid(event->image, tid->i) : NULL;
  if (!earlier)
    return;
  scopes_abandon(analysis, earlier, earlier->time ? earlier->time->last_ns : event->time_ns);
  earlier->is_replaced = true;
  new_thread(analysis, event, tid->i);
}

/* Births */

/* A duration is measured before its event is written, so a thread that is held up in between makes
 * the call seem to start late, even after the child did. The thread's event before it is surer. */
static bool may_be_born_in(const struct process *child, const struct process *parent,
                           const struct event *event) {
  return child->start_ns >= start_of(event) ||
         (child->parent_pid == parent->pid && !child->is_reaped &&
          child->start_ns >= later_of(event->stream->earlier_ns, parent->start_ns));
}

static struct process *announce(struct analysis *analysis, struct event *event, int64_t pid) {
  struct process *parent = process_of(analysis, event);
  struct process *child = living(analysis, parent->space, pid);
  if (pid <= 0 || number(event, F_error))
    return NULL;
  if (!child || child->announced || !may_be_born_in(child, parent, event))
    child = take_unmatched(parent, true, start_of(event));
  if (child) {
    map_put(&analysis->living, pid_key(parent->space, pid))->pointer = child;
  } else {
    child = new_process(analysis, parent->space, pid, parent->pid, parent, start_of(event));
    add_unmatched(parent, child);
    child->end_ns = event->time_ns;
    child->selected = is_selected(analysis, child);
  }
  child->announced = true;
  child->start_ns = earlier_of(child->start_ns, start_of(event));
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
  if (number(event, F_ret) || ctfread_tid(event->item) == event->image->process->pid)
    return;
  struct thread *thread = begin_thread(analysis, event);
  struct process *child = announce(analysis, event, thread->tid);
  if (child)
    thread->process = child;
}

/* `others` names what else may be at fault. */
static void note_failure(struct analysis *analysis, const struct event *event, const char *others) {
  if (number(event, F_error))
    failure_add(
        analysis, event, event->info->name,
        analysis_text(analysis, "%s%s", lasting_text(analysis, value_of(event, F_path)), others),
        (int)number(event, F_error));
}

void on_spawn_path(struct analysis *analysis, struct event *event) {
  enum { LONGEST_LIST = 1024 };
  const char **paths = &process_of(analysis, event)->spawn_paths;
  if (!*paths || strlen(*paths) < LONGEST_LIST)
    *paths = analysis_text(analysis, "%s or %s", *paths ?: "",
                           lasting_text(analysis, value_of(event, F_path)));
}

void on_spawn(struct analysis *analysis, struct event *event) {
  note_failure(analysis, event, process_of(analysis, event)->spawn_paths ?: "");
  process_of(analysis, event)->spawn_paths = NULL;
  struct process *child = announce(analysis, event, integer(event, F_pid));
  if (child && !child->image)
    begin_exec(analysis, event, child);
}

void on_exec(struct analysis *analysis, struct event *event) {
  note_failure(analysis, event, "");
  struct process *process = process_of(analysis, event);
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
  bool is_crash = process->end == END_KILLED && process->end_code == process->fault_signal;
  process->crashed_in = is_crash ? process->fault_stack : NULL;
  if (process->image) {
    analysis->memory.killed += process->end == END_KILLED && memory_is_held(process->image);
    memory_end_image(analysis, process->image, !process->in_exec);
  }
}

void on_exit_call(struct analysis *analysis, struct event *event) {
  struct process *process = process_of(analysis, event);
  process->end_ns = event->time_ns;
  process->in_exec = false;
  end_process(analysis, process, W_EXITCODE((int)(number(event, F_status) & 0xff), 0));
}

/* A handler may yet recover from the signal. It is a crash only if the process dies of it. */
void on_crash(struct analysis *analysis, struct event *event) {
  struct process *process = process_of(analysis, event);
  process->fault_signal = (int)number(event, F_signal);
  process->fault_stack = symbols_stack(analysis->symbols, event->item);
  if (analysis->details)
    crashes_note_fault(analysis, event);
}

void on_wait(struct analysis *analysis, struct event *event) {
  on_idle_wait(analysis, event);
  int status = (int)number(event, F_status);
  uint32_t space = process_of(analysis, event)->space;
  struct process *child =
      integer(event, F_ret) > 0 ? living(analysis, space, integer(event, F_ret)) : NULL;
  if (!child || !(WIFEXITED(status) || WIFSIGNALED(status)))
    return;
  if (!child->end && !child->is_gone)
    child->end_ns = event->time_ns;
  child->is_reaped = true;
  /* A snapshot may yet show the calls of one whose death the drain has not noticed. */
  bool has_said_all = child->end || child->is_gone;
  end_process(analysis, child, status);
  if (has_said_all || !child->image) {
    left_open_take(analysis, child);
    peers_leave_with(child);
    descriptors_free(&child->descriptors);
  }
  if (has_said_all && child->image)
    symbols_forget(analysis->symbols, child->image->trace);
}

void on_status(struct analysis *analysis, struct event *event) {
  struct image *image = event->image;
  struct process *process = image->process;
  uint64_t status = field_number(event->item, "status"),
           unseen = field_number(event->item, "threads_unseen");
  int code = (int)(field_number(event->item, "code") & 0xff);
  image->earlier_status_ns = image->status_ns;
  image->status_ns = event->time_ns;
  analysis->threads_unseen = unseen > analysis->threads_unseen ? unseen : analysis->threads_unseen;
  if (image != process->image || process->end)
    return;
  process->was_running = status == STATUS_RUNNING;
  if (event->time_ns > analysis->options.end_ns) {
    process->end_ns = analysis->options.end_ns;
    return;
  }
  process->end_ns = event->time_ns;
  if (status == STATUS_EXITED || status == STATUS_KILLED)
    end_process(analysis, process, status == STATUS_EXITED ? W_EXITCODE(code, 0) : code & 0x7f);
  if (status == STATUS_GONE) {
    process->is_gone = true;
    analysis->memory.killed += memory_is_held(image);
    memory_end_image(analysis, image, true);
  }
}

/* Its other threads and stdio's last flush allocate after its exit. */
void on_process_end(struct analysis *analysis, struct event *event) {
  if (event->image->process->end && event->time_ns <= analysis->options.end_ns)
    memory_end_image(analysis, event->image, !event->image->process->in_exec);
}

/* The signal that a cause names, or 0. Version 1 has no STATUS_EVENT, and tells of a kill or a
 * crash in words. */
static int signal_in(const struct ctfread_trace *trace, const char *entry) {
  static const char prefix[] = CAUSE_KILLED;
  const struct ctfread_value *cause = ctfread_trace_env(trace, entry);
  if (!is_string(cause) || strncmp(cause->text, prefix, strlen(prefix)) != 0)
    return 0;
  return parse_signal(span_of(cause->text + strlen(prefix)));
}

void processes_finish(struct analysis *analysis) {
  const struct ctfread *reader = analysis->reader;
  for (size_t i = 0; i < ctfread_trace_count(reader) && analysis->options.end_ns == INT64_MAX;
       i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(reader, i);
    const struct image *image = known_image(analysis, trace);
    if (env_number(trace, ENV_VERSION, 1) > 1 || !image)
      continue;
    struct process *process = image->process;
    int signal = signal_in(trace, ENV_END_CAUSE) ?: signal_in(trace, ENV_SNAPSHOT_CAUSE);
    if (signal || (!process->end && (signal = process->fault_signal)))
      end_process(analysis, process, W_EXITCODE(0, signal));
  }
}

void processes_free(struct analysis *analysis) {
  DICT_EACH(struct process, process, analysis->processes)
    descriptors_free(&process->descriptors);
  for (size_t i = 0; i < analysis->image_count; i++) {
    if (analysis->images[i]) {
      map_free(&analysis->images[i]->threads);
      map_free(&analysis->images[i]->lock_blocks);
      functions_free(analysis->images[i]);
    }
    free(analysis->images[i]);
  }
  dict_free(&analysis->numbered);
  map_free(&analysis->pid_lives);
  free(analysis->images);
  map_free(&analysis->living);
}
