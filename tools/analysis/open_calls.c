/* Calls that had not returned when a snapshot was taken or the process ended. Each is counted at
 * the end of the pass, as far as it was seen, unless its own event has come by then. An open run
 * whose begin the tracer holds is listed with them, and counts for nothing. */
#include "common/format/libc.h"
#include "common/rules/rules.h"
#include "tools/analysis/handlers.h"

struct call_object open_call_describe(struct analysis *analysis, struct open_call *call,
                                      const char *full_name, uint64_t object) {
  const struct libc_event *row = libc_event_named(full_name);
  struct call_object found = {.fds = {-1, -1}};
  call->name = row ? strchr(full_name, ':') + 1 : full_name;
  if (!row || !row->name)
    return found;
  found.row = row;
  call->category = category_of_call(row);
  enum libc_meaning meaning = row->fields[0].meaning;
  found.is_wait = row->action == LIBC_ACTION_LOCK_WAIT || call->category == CATEGORY_IDLE;
  found.lock = found.is_wait && meaning == LIBC_MEANS_ADDRESS ? object : 0;
  for (int i = 0; i < 2 && row->fields[i].name && row->fields[i].meaning == LIBC_MEANS_FD; i++)
    found.fds[i] = (int32_t)(object >> 32 * i);
  if (meaning == LIBC_MEANS_PID && (int32_t)object > 0)
    call->object = analysis_text(analysis, "process %d", (int32_t)object);
  call->joins = meaning == LIBC_MEANS_THREAD;
  return found;
}

void open_call_name_files(struct analysis *analysis, struct open_call *call) {
  if (call->files[0] == call->files[1])
    call->files[1] = NULL;
  if (call->files[0])
    call->object = call->files[1]
                       ? analysis_text(analysis, "%s to %s", (const char *)dict_key(call->files[0]),
                                       (const char *)dict_key(call->files[1]))
                       : dict_key(call->files[0]);
}

/* Only the tracer's table has the peer of a connect before it returns. */
static void name_peer(struct analysis *analysis, const struct event *event, struct open_call *call,
                      int32_t fd, bool is_awaited) {
  struct file *peer =
      has_tracer_names(analysis, event) ? coverage_file(event, fd, call->start_ns) : NULL;
  if (!peer || peer->role != ROLE_SERVER)
    return;
  call->files[0] = peer;
  call->peer = is_awaited ? NULL : peer;
}

static void describe(struct analysis *analysis, const struct event *event, const char *full_name,
                     struct open_call *call) {
  struct call_object object =
      open_call_describe(analysis, call, full_name, field_number(event->item, "object"));
  call->stack = symbols_stack_of(analysis->symbols, event->item->trace,
                                 field_number(event->item, "stack"), 0);
  call->line = call->stack
                   ?: symbols_stack_of(analysis->symbols, event->item->trace, 0,
                                       field_number(event->item, "caller"));
  if (!object.row)
    return;
  if (object.is_wait)
    call->lock = lock_of(analysis, event->image, object.lock, object.row->object, call->name,
                         call->category == CATEGORY_IDLE);
  if (object.lock)
    call->object = call->lock->name;
  for (int i = 0; i < 2; i++)
    call->files[i] = object.fds[i] < 0 ? NULL : file_in_use(analysis, event, object.fds[i]);
  bool is_awaited = object.fds[0] >= 0 && peer_is_awaited(analysis, event, object.fds[0]);
  if (object.row->action == LIBC_ACTION_CONNECT)
    name_peer(analysis, event, call, object.fds[0], is_awaited);
  open_call_name_files(analysis, call);
  if (object.row->action == LIBC_ACTION_STREAM || call->category == CATEGORY_IDLE)
    call->files[0] = NULL;
}

/* fgets() and the read that fills its buffer are one wait: the first has the program's line, and
 * the second counts for the file. */
void open_call_note_nesting(struct open_call *outer, struct open_call *inner) {
  if (!strncmp(inner->name, "stdio_", strlen("stdio_"))) {
    inner->is_hidden = true;
    outer->files[0] = NULL;
  }
}

void on_in_call(struct analysis *analysis, struct event *event) {
  struct thread *thread = thread_of(analysis, event);
  const uint64_t key[] = {(uintptr_t)event->image, thread->tid, field_number(event->item, "began")};
  bool fresh;
  struct open_call *call = dict_get(&analysis->open_calls, key, sizeof key, sizeof *call, &fresh);
  if (fresh) {
    *call = (struct open_call){.thread = thread, .start_ns = start_of(event)};
    const char *name = lasting_text(analysis, ctfread_field(event->item, "call"));
    size_t scope_length = scope_name_length(name, 0);
    call->is_scope = scope_length;
    if (call->is_scope)
      call->name = analysis_text(analysis, "%.*s", (int)scope_length, name);
    else
      describe(analysis, event, name, call);
  }
  call->seen_ns = event->time_ns;
  if (call->is_scope)
    return;
  call->path = open_path(thread_of(analysis, event), event);
  call->holder_tid = field_number(event->item, "holder");
  call->holder = thread_with_tid(event->image, call->holder_tid);
  call->holder_is_certain = field_number(event->item, "holder_is_certain");
  call->deadlock = field_number(event->item, "deadlock");
  bool is_inner = thread->open_calls[0] && thread->open_calls[0]->seen_ns == call->seen_ns;
  if (is_inner)
    open_call_note_nesting(thread->open_calls[0], call);
  thread->open_calls[1] = NULL;
  thread->open_calls[is_inner] = call;
  event->image->has_open_calls = true;
}

/* A call's start is known from its duration, which was measured a moment before its event. */
void open_calls_note_return(struct analysis *analysis, const struct event *event) {
  enum { MOMENT_NS = 1000000 };
  struct thread *thread = thread_of(analysis, event);
  for (int i = 1; i >= 0; i--) {
    struct open_call *call = thread->open_calls[i];
    if (call && !call->has_returned && !strcmp(call->name, event->info->name) &&
        start_of(event) - MOMENT_NS <= call->seen_ns) {
      call->has_returned = true;
      return;
    }
  }
}

static void count(struct analysis *analysis, struct open_call *call, int64_t until_ns) {
  int64_t from_ns = within_window(analysis, call->start_ns);
  until_ns = within_window(analysis, until_ns);
  if (until_ns <= from_ns)
    return;
  uint64_t duration = until_ns - from_ns;
  thread_add_open_call(analysis, call, until_ns);
  if (call->lock)
    lock_add_wait(analysis, call->lock, call->thread, call->stack, until_ns, duration);
  if (call->peer)
    peer_add_unanswered(call->peer, duration);
  for (int i = 0; i < 2 && call->files[i]; i++) {
    call->files[i]->calls++;
    call->files[i]->time_ns += duration;
    ENTER(analysis, BREAKDOWN_FILES, call->files[i], call->thread, from_ns,
          until_ns, [AMOUNT_TIME] = duration, [AMOUNT_COUNT] = 1);
  }
  struct step step = {.thread = call->thread,
                      .category = call->category,
                      .name = call->name,
                      .subject = call->object,
                      .start_ns = from_ns,
                      .duration_ns = duration,
                      .lasts = true,
                      .unfinished = true,
                      .open_stack = call->line};
  show_step(analysis, &step, NULL);
}

void open_calls_finish(struct analysis *analysis) {
  DICT_EACH(struct open_call, call, analysis->open_calls) {
    const struct image *image = call->thread->image;
    if (call->has_returned || !image->selected)
      continue;
    /* A status follows each look at the calls. */
    bool is_latest = call->seen_ns > image->earlier_status_ns;
    int64_t until_ns =
        is_latest && image->status_ns > call->seen_ns ? image->status_ns : call->seen_ns;
    if (image->process->is_reaped && until_ns > image->process->end_ns)
      until_ns = image->process->end_ns;
    if (!call->is_scope)
      count(analysis, call, until_ns);
    call->wait_ns = until_ns > call->start_ns ? until_ns - call->start_ns : 0;
    call->is_blocked = is_latest && !call->is_hidden && image == image->process->image &&
                       until_ns >= analysis->options.begin_ns &&
                       until_ns <= analysis->options.end_ns;
  }
}
