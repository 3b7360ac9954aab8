/* Calls, bytes, time and errors by file, pipe or peer. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"

enum { CLOSE_RANGE_ONLY_ON_EXEC = 1 << 2, SOCKET_TYPE_MASK = 0xf };

/* Counting */

/* SO_RCVTIMEO and SO_SNDTIMEO give the same errors as a descriptor that is not ready. Another
 * process may have changed a socket's mode unseen, so the call must also have waited. */
static bool has_timed_out(struct analysis *analysis, const struct event *event) {
  enum { SHORTEST_TIMEOUT_NS = 500000 };
  return duration_of(event) >= SHORTEST_TIMEOUT_NS && !(number(event, F_flags) & MSG_DONTWAIT) &&
         value_of(event, F_fd) &&
         descriptor_blocks(descriptors_of(analysis, event), integer(event, F_fd));
}

static bool has_failed(struct analysis *analysis, const struct event *event) {
  uint64_t error = number(event, F_error);
  bool is_not_ready = error == EAGAIN || error == EINPROGRESS || error == EALREADY;
  return is_not_ready ? has_timed_out(analysis, event) : error != 0;
}

/* `time_ns` is what it adds to the file's time. */
static void count_call_for(struct analysis *analysis, struct event *event, struct file *file,
                           uint64_t time_ns) {
  event->subject = dict_key(file);
  event->stream->file_call_ns = event->time_ns;
  file->time_ns += time_ns;
  bool fails = event->counts && has_failed(analysis, event);
  if (event->counts || time_ns)
    ENTER_EVENT(analysis, BREAKDOWN_FILES, file,
                event, [AMOUNT_TIME] = time_ns, [AMOUNT_COUNT] = event->counts,
                [AMOUNT_ERRORS] = fails, [AMOUNT_LONGEST] = event->counts ? duration_of(event) : 0);
  if (!event->counts)
    return;
  file->calls++;
  if (event->info->is_call)
    histogram_add(&file->durations, duration_of(event));
  file->lacks_percentiles |= event->time_ns < event->image->picked_until_ns;
  if (fails) {
    file->errors++;
    file->last_error = (int)number(event, F_error);
    failure_add(analysis, event, event->info->name, dict_key(file), file->last_error);
  }
}

void count_call(struct analysis *analysis, struct event *event, struct file *file) {
  count_call_for(analysis, event, file, event->counted_ns);
}

void count_open(struct analysis *analysis, const struct event *event, struct file *file) {
  if (!event->counts)
    return;
  file->opens++;
  ENTER_EVENT(analysis, BREAKDOWN_FILES, file, event, [AMOUNT_OPENS] = 1);
  if (!file->opened_by)
    file->opened_by = symbols_stack(analysis->symbols, event->item);
}

/* The call's stack, or else its caller alone; or NULL. */
static const struct stack *opener_of(struct analysis *analysis, const struct event *event) {
  const struct stack *stack = symbols_stack(analysis->symbols, event->item);
  if (stack || event->info->opened_at < 0)
    return stack;
  const struct ctfread_value *caller =
      &event->item->scope[CTFREAD_EVENT_CONTEXT]->members[event->info->opened_at];
  return symbols_stack_of(analysis->symbols, event->item->trace, 0,
                          is_integer(caller) ? caller->u : 0);
}

void open_descriptor(struct analysis *analysis, const struct event *event, enum field field,
                     struct file *file) {
  struct thread *thread = thread_of(analysis, event);
  descriptor_open(&thread->process->descriptors, integer(event, field), file, thread,
                  event->time_ns);
  descriptor_set_opened_by(&thread->process->descriptors, integer(event, field),
                           opener_of(analysis, event));
  descriptor_identify(&thread->process->descriptors, integer(event, field),
                      number(event, field == F_peer_fd ? F_peer_inode : F_inode),
                      event->info->handler == on_accept ? SOCK_STREAM
                                                        : number(event, F_type) & SOCKET_TYPE_MASK);
  event->stream->file_call_ns = event->time_ns;
}

void open_pair(struct analysis *analysis, struct event *event, struct file *file, enum field first,
               enum field second) {
  count_call(analysis, event, file);
  if (succeeded(event)) {
    count_open(analysis, event, file);
    open_descriptor(analysis, event, first, file);
    if (second != first)
      open_descriptor(analysis, event, second, file);
  }
}

static void open_as(struct analysis *analysis, struct event *event, struct file *file) {
  open_pair(analysis, event, file, F_ret, F_ret);
}

/* Descriptors come and go */

/* The kernel has only an inode for a pipe or a socket. Whoever made it had a better name. */
void on_inherited(struct analysis *analysis, struct event *event) {
  struct descriptors *table = descriptors_of(analysis, event);
  int64_t fd = integer(event, F_fd);
  const char *path = lasting_text(analysis, value_of(event, F_path));
  const char *kind = kind_of_inherited(path, strlen(path));
  const char *bracket = kind == PIPE_KIND || kind == SOCKET_KIND ? strchr(path, '[') : NULL;
  uint64_t inode = bracket ? strtoull(bracket + 1, NULL, 10) : 0;
  if (descriptor_recognize(table, fd, kind, inode))
    return;
  descriptor_recall(table, fd, file_called(analysis, kind, path), event->time_ns);
  descriptor_identify(table, fd, inode, 0);
}

void on_acquired(struct analysis *analysis, struct event *event) {
  const char *path = lasting_text(analysis, value_of(event, F_path));
  struct file *file =
      *path ? file_called(analysis, kind_of_inherited(path, strlen(path)), path)
            : file_with_no_name(analysis, process_of(analysis, event)->name, integer(event, F_fd));
  event->subject = dict_key(file);
  count_open(analysis, event, file);
  open_descriptor(analysis, event, F_fd, file);
}

void on_open(struct analysis *analysis, struct event *event) {
  struct file *file = file_at_path(analysis, event, F_path);
  if ((number(event, F_flags) & O_TMPFILE) == O_TMPFILE)
    file = file_under(analysis, FILE_KIND, dict_key(file), "(unnamed)", strlen("(unnamed)"));
  open_as(analysis, event, file);
}

/* Returns the file, or NULL. */
static struct file *close_descriptor(struct analysis *analysis, const struct event *event) {
  struct thread *thread = thread_of(analysis, event);
  int64_t fd = integer(event, F_fd);
  struct file *file =
      number(event, F_error) == EBADF
          ? NULL
          : descriptor_close(&thread->process->descriptors, fd, thread, event->stream->file_call_ns,
                             start_of(event), event->time_ns);
  return file || !has_tracer_names(analysis, event) ? file
                                                    : coverage_closed_file(event, fd, thread->tid);
}

void on_reopen(struct analysis *analysis, struct event *event) {
  struct file *file = text_of(event, F_path) ? file_at_path(analysis, event, F_path)
                                             : file_of(analysis, event, F_fd);
  close_descriptor(analysis, event);
  open_as(analysis, event, file);
}

void on_shared_open(struct analysis *analysis, struct event *event) {
  const char *name = lasting_text(analysis, value_of(event, F_path));
  open_as(analysis, event, file_under(analysis, FILE_KIND, "/dev/shm", name, strlen(name)));
}

void on_unnamed_open(struct analysis *analysis, struct event *event) {
  const char *what = event->info->detail ?: event->info->name;
  if (text_of(event, F_path))
    what = analysis_text(analysis, "%s %s", what, lasting_text(analysis, value_of(event, F_path)));
  open_as(analysis, event, file_of_program(analysis, event, OTHER_KIND, what));
}

void on_pipe(struct analysis *analysis, struct event *event) {
  open_pair(analysis, event, file_of_program(analysis, event, PIPE_KIND, "pipe"), F_read_fd,
            F_write_fd);
}

void on_popen(struct analysis *analysis, struct event *event) {
  open_as(analysis, event, file_of_program(analysis, event, PIPE_KIND, "pipe"));
}

void on_pclose(struct analysis *analysis, struct event *event) {
  close_descriptor(analysis, event);
  on_idle_wait(analysis, event);
}

void on_dup(struct analysis *analysis, struct event *event) {
  int64_t fd = integer(event, F_fd);
  struct file *file = known_file(analysis, event, fd);
  struct thread *thread = thread_of(analysis, event);
  bool replaces = !strcmp(event->info->name, "dup2") || !strcmp(event->info->name, "dup3");
  count_call(analysis, event, file ?: stand_in_file(analysis, event, fd));
  struct descriptors *table = &thread->process->descriptors;
  int64_t copy = integer(event, F_ret);
  if (!succeeded(event) || copy == fd)
    return;
  descriptor_copy(table, fd, copy, file, replaces ? NULL : thread, event->time_ns);
  descriptor_set_opened_by(table, copy, opener_of(analysis, event));
}

static void change_mode(struct analysis *analysis, const struct event *event, bool blocks) {
  const struct file *file = known_file(analysis, event, integer(event, F_fd));
  if (succeeded(event))
    descriptor_set_blocking(descriptors_of(analysis, event), integer(event, F_fd),
                            file && file->kind == SOCKET_KIND && blocks);
}

void on_fcntl(struct analysis *analysis, struct event *event) {
  uint64_t command = number(event, F_cmd);
  (command == F_DUPFD || command == F_DUPFD_CLOEXEC ? on_dup : on_descriptor_call)(analysis, event);
  if (command == F_SETFL)
    change_mode(analysis, event, !(number(event, F_arg) & O_NONBLOCK));
}

void on_close(struct analysis *analysis, struct event *event) {
  /* A stream in memory has no descriptor. */
  if (integer(event, F_fd) < 0 && !number(event, F_error))
    return;
  struct file *file =
      close_descriptor(analysis, event) ?: stand_in_file(analysis, event, integer(event, F_fd));
  /* fclose empties the buffer, and that write has been counted. */
  const struct stream *stream = event->stream;
  bool has_written =
      stream->buffer_moved_ns > start_of(event) && stream->buffer_time_ns <= event->counted_ns;
  count_call_for(analysis, event, file,
                 event->counted_ns - (has_written ? stream->buffer_time_ns : 0));
}

void on_close_range(struct analysis *analysis, struct event *event) {
  if (succeeded(event) && !(number(event, F_flags) & CLOSE_RANGE_ONLY_ON_EXEC))
    descriptors_close(descriptors_of(analysis, event), number(event, F_first),
                      number(event, F_last), start_of(event), event->time_ns);
}

/* Other calls */

void on_descriptor_call(struct analysis *analysis, struct event *event) {
  struct file *file = file_of(analysis, event, F_fd);
  count_call(analysis, event, file);
  /* This is how a connect that did not block tells its result. */
  if (number(event, F_option) == SO_ERROR && number(event, F_level) == SOL_SOCKET &&
      succeeded(event) && peer_check(analysis, event, file, integer(event, F_fd)))
    failure_add(analysis, event, "connect", dict_key(file), (int)integer(event, F_value));
  if (number(event, F_request) == FIONBIO) /* In 1.0, the event does not say which mode it set. */
    change_mode(analysis, event, value_of(event, F_arg) && !number(event, F_arg));
}

/* These work on a buffer. Their system calls have events of their own, which are the ones to sum.
 */
void on_stream_call(struct analysis *analysis, struct event *event) {
  if (analysis->observer_count) {
    const struct file *file = known_file(analysis, event, integer(event, F_fd));
    event->subject = file ? dict_key(file) : NULL;
  }
}

/* The error of a call with two paths does not say which is at fault, so it counts for the pair. */
void on_path_call(struct analysis *analysis, struct event *event) {
  struct file *file = file_at_path(analysis, event, F_path);
  const struct ctfread_value *source = text_of(event, F_source);
  const char *from = NULL, *to = dict_key(file);
  if (number(event, F_error) && value_of(event, F_new_path)) {
    from = to;
    to = dict_key(file_at_path(analysis, event, F_new_path));
  } else if (number(event, F_error) && source && memchr(source->text, '/', source->count)) {
    from = lasting_text(analysis, source);
  }
  count_call(analysis, event,
             from ? file_called(analysis, FILE_KIND, analysis_text(analysis, "%s -> %s", from, to))
                  : file);
}

/* Either path may be a folder that some process is in, or has a descriptor of. */
void on_rename(struct analysis *analysis, struct event *event) {
  on_path_call(analysis, event);
  if (!succeeded(event))
    return;
  struct file *from = file_at_path(analysis, event, F_path),
              *to = file_at_path(analysis, event, F_new_path);
  from->renamed_ns = to->renamed_ns = analysis->renamed_ns = event->time_ns;
}

void on_symlink(struct analysis *analysis, struct event *event) {
  count_call(analysis, event, file_at_path(analysis, event, F_new_path));
}

void on_chdir(struct analysis *analysis, struct event *event) {
  const char *by_descriptor = value_of(event, F_fd) && succeeded(event)
                                  ? directory_at(analysis, event, integer(event, F_fd))
                                  : NULL;
  (value_of(event, F_path) ? on_path_call : on_descriptor_call)(analysis, event);
  if (succeeded(event))
    descriptors_set_cwd(descriptors_of(analysis, event), by_descriptor ?: event->subject,
                        event->time_ns);
}

void on_untracked(struct analysis *analysis, struct event *event) {
  descriptors_untrack(descriptors_of(analysis, event), number(event, F_flags));
  if (!analysis->untracked && event->image->selected)
    analysis->untracked = process_of(analysis, event);
}
