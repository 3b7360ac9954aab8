/* Calls, bytes, time and errors by file, pipe or peer. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "tools/analysis/descriptors.h"
#include "tools/analysis/handlers.h"

enum { CLOSE_RANGE_ONLY_ON_EXEC = 1 << 2 };

static struct file *file_of(struct analysis *analysis, const struct event *event,
                            enum field field) {
  return file_in_use(analysis, event, integer(event, field));
}

/* Counting */

static bool succeeded(const struct event *event) {
  return !number(event, F_error) && integer(event, F_ret) >= 0;
}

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
  histogram_add(&file->durations, duration_of(event));
  file->lacks_percentiles |= event->time_ns < event->image->picked_until_ns;
  if (fails) {
    file->errors++;
    file->last_error = (int)number(event, F_error);
    failure_add(analysis, event, event->info->name, dict_key(file), file->last_error);
  }
}

static void count_call(struct analysis *analysis, struct event *event, struct file *file) {
  count_call_for(analysis, event, file, event->counted_ns);
}

static void count_open(struct analysis *analysis, const struct event *event, struct file *file) {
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

static void open_descriptor(struct analysis *analysis, const struct event *event, enum field field,
                            struct file *file) {
  struct thread *thread = thread_of(analysis, event);
  descriptor_open(&thread->process->descriptors, integer(event, field), file, thread,
                  event->time_ns);
  descriptor_set_opened_by(&thread->process->descriptors, integer(event, field),
                           opener_of(analysis, event));
  event->stream->file_call_ns = event->time_ns;
}

/* The fields hold the new descriptors. */
static void open_pair(struct analysis *analysis, struct event *event, struct file *file,
                      enum field first, enum field second) {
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

/* For a new socket. `flags` is the field that may have SOCK_NONBLOCK. */
static void note_mode(struct analysis *analysis, const struct event *event, enum field fd,
                      enum field flags) {
  if (succeeded(event))
    descriptor_set_blocking(descriptors_of(analysis, event), integer(event, fd),
                            !(number(event, flags) & SOCK_NONBLOCK));
}

static uint64_t bytes_moved(const struct event *event) {
  if (!event->counts || integer(event, F_ret) < 0)
    return 0;
  return number(event, value_of(event, F_bytes) ? F_bytes : F_ret);
}

static void count_bytes(struct analysis *analysis, const struct event *event, struct file *file,
                        uint64_t read, uint64_t written) {
  file->bytes_read += read;
  file->bytes_written += written;
  if (read || written)
    ENTER_EVENT(analysis, BREAKDOWN_FILES, file,
                event, [AMOUNT_BYTES] = read, [AMOUNT_WRITTEN] = written);
}

/* Descriptors come and go */

void on_inherited(struct analysis *analysis, struct event *event) {
  struct descriptors *table = descriptors_of(analysis, event);
  if (!event->image->listed_descriptors)
    descriptors_close(table, 0, UINT64_MAX, INT64_MAX, INT64_MIN);
  event->image->listed_descriptors = true;
  const char *path = lasting_text(analysis, value_of(event, F_path));
  const char *kind = kind_of_inherited(path, strlen(path));
  /* The kernel has only a number for a pipe or a socket. Whoever made it had a better name. */
  struct file *file = descriptor_last_file(table, integer(event, F_fd));
  if (kind == FILE_KIND || !file || file->kind != kind)
    file = file_called(analysis, kind, path);
  descriptor_replace(table, integer(event, F_fd), file, INT64_MIN);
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
    file = file_under(analysis, dict_key(file), "(unnamed)", strlen("(unnamed)"));
  open_as(analysis, event, file);
}

/* Returns the file, or NULL. */
static struct file *close_descriptor(struct analysis *analysis, const struct event *event) {
  struct thread *thread = thread_of(analysis, event);
  int64_t fd = integer(event, F_fd);
  struct file *file = number(event, F_error) == EBADF
                          ? NULL
                          : descriptor_close(&thread->process->descriptors, fd, thread,
                                             event->stream->file_call_ns, event->time_ns);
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
  open_as(analysis, event, file_under(analysis, "/dev/shm", name, strlen(name)));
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
  peer_share(table, fd, copy);
}

void on_fcntl(struct analysis *analysis, struct event *event) {
  uint64_t command = number(event, F_cmd);
  (command == F_DUPFD || command == F_DUPFD_CLOEXEC ? on_dup : on_descriptor_call)(analysis, event);
  if (command == F_SETFL && succeeded(event)) {
    const struct file *file = known_file(analysis, event, integer(event, F_fd));
    descriptor_set_blocking(descriptors_of(analysis, event), integer(event, F_fd),
                            file && file->kind == SOCKET_KIND &&
                                !(number(event, F_arg) & O_NONBLOCK));
  }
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
  if (file->kind == SOCKET_KIND)
    peer_close(analysis, event, file, integer(event, F_fd));
}

void on_close_range(struct analysis *analysis, struct event *event) {
  if (succeeded(event) && !(number(event, F_flags) & CLOSE_RANGE_ONLY_ON_EXEC))
    descriptors_close(descriptors_of(analysis, event), number(event, F_first),
                      number(event, F_last), start_of(event), event->time_ns);
}

/* Bytes move */

/* The peer that a datagram names, or else the descriptor's file. */
static struct file *far_end(struct analysis *analysis, const struct event *event) {
  const struct ctfread_value *address = text_of(event, F_address);
  return address ? file_named(analysis, SOCKET_KIND, address->text, address->count)
                 : file_of(analysis, event, F_fd);
}

void on_read(struct analysis *analysis, struct event *event) {
  struct file *file = far_end(analysis, event);
  count_call(analysis, event, file);
  count_bytes(analysis, event, file, bytes_moved(event), 0);
  if (file->kind == SOCKET_KIND)
    peer_read(analysis, event, file, integer(event, F_fd));
}

void on_write(struct analysis *analysis, struct event *event) {
  struct file *file = far_end(analysis, event);
  count_call(analysis, event, file);
  count_bytes(analysis, event, file, 0, bytes_moved(event));
  if (file->kind == SOCKET_KIND)
    peer_write(analysis, event, file, integer(event, F_fd));
}

void on_buffer_write(struct analysis *analysis, struct event *event) {
  on_write(analysis, event);
  event->stream->buffer_moved_ns = event->time_ns;
  event->stream->buffer_time_ns = event->counted_ns;
}

void on_transfer(struct analysis *analysis, struct event *event) {
  struct file *from = file_of(analysis, event, F_in_fd), *to = file_of(analysis, event, F_out_fd);
  if (from != to)
    count_call(analysis, event, from);
  count_call(analysis, event, to);
  count_bytes(analysis, event, from, bytes_moved(event), 0);
  count_bytes(analysis, event, to, 0, bytes_moved(event));
  peer_read(analysis, event, from, integer(event, F_in_fd));
  peer_write(analysis, event, to, integer(event, F_out_fd));
}

void describe_bytes(struct analysis *analysis, const struct event *event, struct step *step) {
  event_handler *handler = event->info->handler;
  if (handler == on_read)
    step->bytes_read = bytes_moved(event);
  else if (handler == on_write || handler == on_buffer_write || handler == on_transfer)
    step->bytes_written = bytes_moved(event);
  if (handler == on_transfer)
    step->source = dict_key(file_of(analysis, event, F_in_fd));
}

/* Other calls */

void on_descriptor_call(struct analysis *analysis, struct event *event) {
  struct file *file = file_of(analysis, event, F_fd);
  count_call(analysis, event, file);
  /* This is how a connect that did not block tells its result. */
  if (number(event, F_option) == SO_ERROR && number(event, F_level) == SOL_SOCKET &&
      succeeded(event) && peer_check(analysis, event, file, integer(event, F_fd)))
    failure_add(analysis, event, "connect", dict_key(file), (int)integer(event, F_value));
  if (number(event, F_request) == FIONBIO) /* The event does not say which mode it set. */
    descriptor_set_blocking(descriptors_of(analysis, event), integer(event, F_fd), false);
}

/* These work on a buffer. Their system calls have events of their own, which are the ones to sum.
 */
void on_stream_call(struct analysis *analysis, struct event *event) {
  if (analysis->observer_count) {
    const struct file *file = known_file(analysis, event, integer(event, F_fd));
    event->subject = file ? dict_key(file) : NULL;
  }
}

void on_path_call(struct analysis *analysis, struct event *event) {
  count_call(analysis, event, file_at_path(analysis, event, F_path));
}

void on_symlink(struct analysis *analysis, struct event *event) {
  count_call(analysis, event, file_at_path(analysis, event, F_new_path));
}

void on_chdir(struct analysis *analysis, struct event *event) {
  (value_of(event, F_path) ? on_path_call : on_descriptor_call)(analysis, event);
  if (succeeded(event) && !descriptors_of(analysis, event)->is_unknown)
    descriptors_of(analysis, event)->cwd = event->subject;
}

/* Sockets */

/* It counts as opened once it has a peer or an address. */
void on_socket(struct analysis *analysis, struct event *event) {
  struct file *file = file_of_program(analysis, event, SOCKET_KIND, "socket");
  if (succeeded(event))
    open_descriptor(analysis, event, F_ret, file);
  else
    count_call(analysis, event, file);
  note_mode(analysis, event, F_ret, F_type);
}

void on_socket_pair(struct analysis *analysis, struct event *event) {
  open_pair(analysis, event, file_of_program(analysis, event, SOCKET_KIND, "socket pair"), F_fd,
            F_peer_fd);
  note_mode(analysis, event, F_fd, F_type);
  note_mode(analysis, event, F_peer_fd, F_type);
}

static void name_socket(struct analysis *analysis, struct event *event, struct file *file) {
  count_call(analysis, event, file);
  if (succeeded(event) || number(event, F_error) == EINPROGRESS) {
    count_open(analysis, event, file);
    descriptor_rename(descriptors_of(analysis, event), integer(event, F_fd), file);
  }
}

void on_bind(struct analysis *analysis, struct event *event) {
  const char *address = lasting_text(analysis, value_of(event, F_address));
  name_socket(analysis, event,
              file_called(analysis, SOCKET_KIND, analysis_text(analysis, "%s (local)", address)));
}

void on_connect(struct analysis *analysis, struct event *event) {
  struct file *peer = far_end(analysis, event);
  name_socket(analysis, event, peer);
  if (text_of(event, F_address))
    peer_connect(analysis, event, peer, integer(event, F_fd));
}

/* The wait is the listener's. A peer with no address, as on a Unix socket, is known by that too. */
void on_accept(struct analysis *analysis, struct event *event) {
  on_descriptor_call(analysis, event);
  if (succeeded(event)) {
    struct file *peer = far_end(analysis, event);
    peer->role = ROLE_CLIENT;
    count_open(analysis, event, peer);
    open_descriptor(analysis, event, F_ret, peer);
  }
  note_mode(analysis, event, F_ret, F_flags);
}
