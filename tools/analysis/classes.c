/* What each class of events means: the handler of each of libc's actions, and users' events. */
#include "common/format/ids.h"
#include "common/format/libc.h"
#include "common/rules/rules_check.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/logs.h"
#include "tools/util/log_line.h"

const char *const category_names[CATEGORIES] = {
    "event", "scope",   "function", "file",    "socket", "lock",
    "idle",  "process", "memory",   "counter", "async",
};

static const enum category provider_categories[] = {
    [LIBC_MEM] = CATEGORY_MEMORY, [LIBC_IO] = CATEGORY_FILE,        [LIBC_NET] = CATEGORY_NET,
    [LIBC_LOCK] = CATEGORY_LOCK,  [LIBC_THREAD] = CATEGORY_PROCESS, [LIBC_PROC] = CATEGORY_PROCESS,
    [LIBC_DL] = CATEGORY_PROCESS, [LIBC_FUNC] = CATEGORY_FUNCTION,
};

/* clang-format off */
static event_handler *const handlers[LIBC_ACTIONS] = {
  [LIBC_ACTION_ALLOCATE] = on_allocate,             [LIBC_ACTION_REALLOCATE] = on_reallocate,
  [LIBC_ACTION_FREE] = on_free,                     [LIBC_ACTION_MAP] = on_map,
  [LIBC_ACTION_SAMPLE] = on_sample_block,           [LIBC_ACTION_FREE_SAMPLE] = on_free_sample,
  [LIBC_ACTION_REMAP] = on_remap,                   [LIBC_ACTION_UNMAP] = on_unmap,
  [LIBC_ACTION_OTHER_ALLOCATOR] = on_other_allocator,
  [LIBC_ACTION_ACQUIRED] = on_acquired,
  [LIBC_ACTION_INHERITED] = on_inherited,           [LIBC_ACTION_OPEN] = on_open,
  [LIBC_ACTION_REOPEN] = on_reopen,                 [LIBC_ACTION_OPEN_SHARED] = on_shared_open,
  [LIBC_ACTION_OPEN_UNNAMED] = on_unnamed_open,     [LIBC_ACTION_PIPE] = on_pipe,
  [LIBC_ACTION_DUP] = on_dup,                       [LIBC_ACTION_FCNTL] = on_fcntl,
  [LIBC_ACTION_CLOSE] = on_close,                   [LIBC_ACTION_CLOSE_RANGE] = on_close_range,
  [LIBC_ACTION_READ] = on_read,                     [LIBC_ACTION_WRITE] = on_write,
  [LIBC_ACTION_WRITE_BUFFER] = on_buffer_write,     [LIBC_ACTION_TRANSFER] = on_transfer,
  [LIBC_ACTION_STREAM] = on_stream_call,            [LIBC_ACTION_SYMLINK] = on_symlink,
  [LIBC_ACTION_CHDIR] = on_chdir,                   [LIBC_ACTION_FCHDIR] = on_chdir, 
  [LIBC_ACTION_SOCKET] = on_socket,                 [LIBC_ACTION_SOCKET_PAIR] = on_socket_pair,
  [LIBC_ACTION_BIND] = on_bind,                     [LIBC_ACTION_CONNECT] = on_connect,
  [LIBC_ACTION_ACCEPT] = on_accept,                 [LIBC_ACTION_LOCK_WAIT] = on_lock_wait,
  [LIBC_ACTION_IDLE_WAIT] = on_idle_wait,           [LIBC_ACTION_THREAD_END] = on_thread_end,
  [LIBC_ACTION_FORK] = on_fork,                     [LIBC_ACTION_CLONE] = on_clone,
  [LIBC_ACTION_VFORK] = on_vfork,                   [LIBC_ACTION_SPAWN] = on_spawn,
  [LIBC_ACTION_EXEC] = on_exec,                     [LIBC_ACTION_POPEN] = on_popen,
  [LIBC_ACTION_PCLOSE] = on_pclose,                 [LIBC_ACTION_WAIT_CHILD] = on_wait,
  [LIBC_ACTION_EXIT] = on_exit_call,                [LIBC_ACTION_FUNCTION_ENTRY] = on_function_entry,
  [LIBC_ACTION_FUNCTION_EXIT] = on_function_exit,   [LIBC_ACTION_THREAD_START] = on_thread_start,
  [LIBC_ACTION_START_READ] = on_start_read,         [LIBC_ACTION_START_WRITE] = on_start_write,
  [LIBC_ACTION_FINISH] = on_finish,                 [LIBC_ACTION_READ_OR_WRITE] = on_read_or_write,
  [LIBC_ACTION_RENAME] = on_rename,                 [LIBC_ACTION_UNTRACKED] = on_untracked,
  [LIBC_ACTION_SPAWN_PATH] = on_spawn_path,
  [LIBC_ACTION_LOAD] = on_load,                     [LIBC_ACTION_LOOK_UP] = on_look_up,
};
/* clang-format on */

bool changes_descriptors(enum libc_action action) {
  return (action >= LIBC_ACTION_INHERITED && action <= LIBC_ACTION_CLOSE_RANGE) ||
         (action >= LIBC_ACTION_CHDIR && action <= LIBC_ACTION_ACCEPT) ||
         (action >= LIBC_ACTION_FORK && action <= LIBC_ACTION_PCLOSE);
}

enum category category_of_call(const struct libc_event *call) {
  bool is_idle = call->action == LIBC_ACTION_IDLE_WAIT || call->action == LIBC_ACTION_WAIT_CHILD ||
                 call->action == LIBC_ACTION_PCLOSE;
  return is_idle ? CATEGORY_IDLE : provider_categories[call->provider];
}

static void learn_call(const struct libc_event *call, struct class_info *info) {
  info->handler = handlers[call->action];
  info->detail = call->object;
  info->category = category_of_call(call);
  info->is_libc = true;
  info->is_call = info->members[F_duration] >= 0 && call->provider != LIBC_FUNC;
  info->name = strchr(info->name, ':') + 1;
  /* Any other call on a path or a descriptor counts for that file. */
  if (!info->handler && (info->category == CATEGORY_FILE || info->category == CATEGORY_NET))
    info->handler = info->members[F_path] >= 0 ? on_path_call
                    : info->members[F_fd] >= 0 ? on_descriptor_call
                                               : NULL;
  info->keeps_state = changes_descriptors(call->action) || call->action == LIBC_ACTION_FREE ||
                      call->action == LIBC_ACTION_REALLOCATE || call->action == LIBC_ACTION_EXIT ||
                      call->action == LIBC_ACTION_FREE_SAMPLE ||
                      call->action == LIBC_ACTION_START_READ ||
                      call->action == LIBC_ACTION_START_WRITE ||
                      call->action == LIBC_ACTION_REMAP || call->action == LIBC_ACTION_UNMAP;
  if (call->action == LIBC_ACTION_WAIT_CHILD)
    info->late_handler = on_idle_wait;
  else if (info->category != CATEGORY_MEMORY && info->category != CATEGORY_PROCESS)
    info->late_handler = info->handler;
}

static void learn_scope(struct analysis *analysis, enum ctfread_class_kind kind,
                        struct class_info *info) {
  const char *name = analysis_text(analysis, "%.*s", (int)info->run.name_length, info->name);
  struct scope *scope = info->subject = scope_named(analysis, name, info->run.is_async);
  scope->names_function = kind && !strncmp(name, FUNCTION_PROVIDER, strlen(FUNCTION_PROVIDER));
  info->handler = info->late_handler = info->run.is_async            ? on_async
                                       : kind == CTFREAD_NAMED_BEGIN ? on_named_begin
                                       : info->run.side == SIDE_END  ? on_scope_end
                                                                     : on_scope_begin;
  info->category = CATEGORY_SCOPE;
}

static bool is_counter(const struct ctfread_item *item, const struct class_info *info) {
  const struct ctfread_value *fields = item->scope[CTFREAD_PAYLOAD];
  return info->members[F_value] == 0 && fields->count == 1 &&
         (is_integer(fields->members) || fields->members->kind == CTFREAD_FLOAT);
}

static void learn_user_event(struct analysis *analysis, const struct ctfread_item *item,
                             struct class_info *info) {
  enum ctfread_class_kind kind = ctfread_class_kind(item->event_class);
  info->run = run_class_of(item->event_class);
  if (info->run.side) {
    learn_scope(analysis, kind, info);
  } else if (kind == CTFREAD_FLOW) {
    info->handler = on_flow;
    info->category = CATEGORY_SCOPE; /* Its handler shows it. */
  } else if (kind != CTFREAD_LOG && is_counter(item, info)) {
    struct counter *counter =
        dict_get(&analysis->counters, info->name, strlen(info->name), sizeof *counter, NULL);
    counter->name = info->name;
    info->subject = counter;
    info->handler = on_counter;
    info->category = CATEGORY_COUNTER;
  }
}

/* These say how things stand, and are no events of the program. */
static event_handler *state_handler(const char *name) {
  return !strcmp(name, IN_CALL_EVENT)       ? on_in_call
         : !strcmp(name, HOLDING_EVENT)     ? on_holding
         : !strcmp(name, NEW_THREAD_EVENT)  ? on_new_thread
         : !strcmp(name, STATUS_EVENT)      ? on_status
         : !strcmp(name, PROCESS_END_EVENT) ? on_process_end
                                            : NULL;
}

bool is_state_event(const char *name) {
  return !strcmp(name, STACK_EVENT) || !strcmp(name, MODULE_EVENT) || tells_of_gaps(name) ||
         state_handler(name);
}

static void on_log_line(struct analysis *analysis, struct event *event) {
  if (!event->counts)
    return;
  log_sum_add(analysis, event->info->subject, event->item);
  ENTER_EVENT(analysis, BREAKDOWN_LOGS, event->info->subject, event, [AMOUNT_COUNT] = 1);
}

static void learn_log_line(struct analysis *analysis, const struct ctfread_item *item,
                           struct class_info *info) {
  info->subject = log_sum_of(analysis, item->event_class, info->name);
  info->handler = on_log_line;
}

void learn_class(struct analysis *analysis, const struct ctfread_item *item,
                 struct class_info *info) {
#define FIELD_TEXT(name) #name,
  static const char *const field_names[FIELD_COUNT] = {FIELDS(FIELD_TEXT)};
  for (int i = 0; i < FIELD_COUNT; i++) {
    int member = ctfread_class_member(item->event_class, CTFREAD_PAYLOAD, field_names[i]);
    info->members[i] = member <= INT16_MAX ? member : -1;
  }
  info->opened_at = ctfread_class_member(item->event_class, CTFREAD_EVENT_CONTEXT, OPENED_AT_FIELD);
  info->known = true;
  info->is_state = is_state_event(item->name);
  info->tally =
      dict_get(&analysis->tallies, item->name, strlen(item->name), sizeof *info->tally, NULL);
  info->name = dict_key(info->tally);
  if (is_function_event(item->name))
    info->call = call_class_of(item->event_class);
  const struct libc_event *call = libc_event_named(item->name);
  if (call)
    learn_call(call, info);
  else if (is_log_line(item->event_class))
    learn_log_line(analysis, item, info);
  else if (!strcmp(item->name, CRASH_EVENT))
    info->handler = on_crash;
  else if (!strcmp(item->name, SAMPLE_EVENT))
    info->handler = on_sample;
  else if (!strcmp(item->name, SAMPLES_LOST_EVENT))
    info->handler = on_samples_lost;
  else if (!(info->handler = state_handler(item->name)))
    learn_user_event(analysis, item, info);
}
