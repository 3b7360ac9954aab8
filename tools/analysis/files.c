/* Calls, bytes, time and errors by file, pipe or peer. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "common/format/ids.h"
#include "tools/analysis/event.h"
#include "tools/analysis/gap.h"

enum { CLOSE_RANGE_ONLY_ON_EXEC = 1 << 2 };

static const char FILE_KIND[] = "file", PIPE_KIND[] = "pipe", SOCKET_KIND[] = "socket",
                  OTHER_KIND[] = "other";

/* Naming */

static struct file *file_named(struct analysis *analysis, const char *kind, const char *name,
                               size_t length) {
  struct file *file = dict_get(&analysis->files, name, length, sizeof *file, NULL);
  if (!file->kind || kind == SOCKET_KIND)
    file->kind = kind;
  return file;
}

static struct file *file_called(struct analysis *analysis, const char *kind, const char *name) {
  return file_named(analysis, kind, name, strlen(name));
}

static struct process *actor(struct analysis *analysis, const struct event *event) {
  return thread_of(analysis, event)->process;
}

static struct descriptors *table_of(struct analysis *analysis, const struct event *event) {
  return &actor(analysis, event)->descriptors;
}

/* Things with no name of their own are summed by the program that made them. */
static struct file *unnamed(struct analysis *analysis, const struct event *event, const char *kind,
                            const char *what) {
  const char *name = analysis_text(analysis, "(%s of %s)", what, actor(analysis, event)->name);
  return file_called(analysis, kind, name);
}

/* A thread's calls follow one another, which is surer than a duration. */
static int64_t call_start(const struct event *event) {
  int64_t start_ns = start_of(event);
  return start_ns > event->stream->file_call_ns ? start_ns : event->stream->file_call_ns;
}

/* A child of vfork has its parent's image, but descriptors of its own. */
static bool has_tracer_names(struct analysis *analysis, const struct event *event) {
  return event->image->coverage->lifetime_count && actor(analysis, event) == event->image->process;
}

struct file *known_file(struct analysis *analysis, const struct event *event, int64_t fd) {
  struct file *file = descriptor_file(table_of(analysis, event), fd, call_start(event));
  return file || !has_tracer_names(analysis, event) ? file
                                                    : coverage_file(event, fd, call_start(event));
}

#define NO_NAME "(descriptor "
#define BAD_DESCRIPTOR "(bad descriptor)"

bool is_true_name(const char *name) {
  return *name != '(' || (strncmp(name, NO_NAME, strlen(NO_NAME)) != 0 &&
                          strncmp(name, BAD_DESCRIPTOR, strlen(BAD_DESCRIPTOR)) != 0);
}

struct file *file_with_no_name(struct analysis *analysis, const char *program, int64_t fd) {
  return file_called(analysis, OTHER_KIND,
                     analysis_text(analysis, NO_NAME "%lld of %s)", (long long)fd, program));
}

static struct file *stand_in(struct analysis *analysis, const struct event *event, int64_t fd) {
  if (fd < 0 || number(event, F_error) == EBADF)
    return file_called(analysis, OTHER_KIND, BAD_DESCRIPTOR);
  struct file **kept = descriptor_stand_in(table_of(analysis, event), fd);
  struct file *file =
      kept && *kept ? *kept : file_with_no_name(analysis, actor(analysis, event)->name, fd);
  if (kept)
    *kept = file;
  analysis->unknown_descriptors += event->counts && !file->calls;
  return file;
}

struct file *file_in_use(struct analysis *analysis, const struct event *event, int64_t fd) {
  return known_file(analysis, event, fd) ?: stand_in(analysis, event, fd);
}

static const char *directory_of(struct analysis *analysis, const struct event *event) {
  const char *cwd = table_of(analysis, event)->cwd;
  const struct file *file = cwd || !has_tracer_names(analysis, event)
                                ? NULL
                                : coverage_file(event, AT_FDCWD, call_start(event));
  return file ? dict_key(file) : cwd;
}

/* Nothing says what lies above a directory whose name is not known. */
static bool can_go_up(const char *path, size_t length) {
  return !length || *path == '/' ||
         (memchr(path, '/', length) && (length < 3 || memcmp(path + length - 3, "/..", 3) != 0));
}

static struct file *file_of(struct analysis *analysis, const struct event *event,
                            enum field field) {
  return file_in_use(analysis, event, integer(event, field));
}

/* Appends the parts of a path, and resolves "." and ".." as a shell's `cd` does. */
static size_t append_path(char *path, size_t length, const char *parts, size_t size) {
  for (const char *end = parts + size, *next; parts < end; parts = next + 1) {
    next = memchr(parts, '/', end - parts) ?: end;
    size_t part = next - parts;
    if (part == 2 && !memcmp(parts, "..", 2) && can_go_up(path, length)) {
      while (length && path[--length] != '/') {
      }
    } else if (part > 1 || (part == 1 && *parts != '.')) {
      path[length++] = '/';
      memcpy(path + length, parts, part);
      length += part;
    }
    if (next == end)
      break;
  }
  return length;
}

static struct file *file_under(struct analysis *analysis, const char *base, const char *text,
                               size_t size) {
  char path[2 * PATH_MAX + 2];
  size_t length = strnlen(base, PATH_MAX);
  if (*base == '/')
    length = append_path(path, 0, base, length);
  else
    memcpy(path, base, length);
  length = append_path(path, length, text, size < PATH_MAX ? size : PATH_MAX);
  return length ? file_named(analysis, FILE_KIND, path, length)
                : file_called(analysis, FILE_KIND, "/");
}

static const char *kind_of_inherited(const char *name, size_t length) {
  return length && *name == '/'                      ? FILE_KIND
         : length > 5 && !memcmp(name, "pipe:", 5)   ? PIPE_KIND
         : length > 7 && !memcmp(name, "socket:", 7) ? SOCKET_KIND
                                                     : OTHER_KIND;
}

struct file *file_of_kind(struct analysis *analysis, uint64_t kind, const char *name,
                          size_t length) {
  if (kind == DESCRIPTOR_FILE && length && *name == '/')
    return file_under(analysis, "/", name, length);
  if (kind == DESCRIPTOR_SERVER || kind == DESCRIPTOR_CLIENT) {
    struct file *peer = file_named(analysis, SOCKET_KIND, name, length);
    peer->role = kind == DESCRIPTOR_SERVER ? ROLE_SERVER : ROLE_CLIENT;
    return peer;
  }
  return file_named(analysis,
                    kind == DESCRIPTOR_PIPE     ? PIPE_KIND
                    : kind == DESCRIPTOR_SOCKET ? SOCKET_KIND
                                                : kind_of_inherited(name, length),
                    name, length);
}

static const struct ctfread_value *text_of(const struct event *event, enum field field) {
  const struct ctfread_value *value = value_of(event, field);
  return value && value->kind == CTFREAD_STRING && value->count ? value : NULL;
}

static struct file *file_at_path(struct analysis *analysis, const struct event *event,
                                 enum field field) {
  const struct ctfread_value *path = text_of(event, field);
  bool from_descriptor = value_of(event, F_dirfd) && (int)integer(event, F_dirfd) != AT_FDCWD;
  if (!path)
    return from_descriptor ? file_of(analysis, event, F_dirfd)
                           : file_called(analysis, OTHER_KIND, "(empty path)");
  const char *base = *path->text == '/' ? "/"
                     : from_descriptor  ? dict_key(file_of(analysis, event, F_dirfd))
                                        : directory_of(analysis, event);
  return file_under(analysis, base && *base ? base : ".", path->text, path->count);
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
         descriptor_blocks(table_of(analysis, event), integer(event, F_fd));
}

static bool has_failed(struct analysis *analysis, const struct event *event) {
  uint64_t error = number(event, F_error);
  bool is_not_ready = error == EAGAIN || error == EINPROGRESS || error == EALREADY;
  return is_not_ready ? has_timed_out(analysis, event) : error != 0;
}

static void count_call(struct analysis *analysis, struct event *event, struct file *file) {
  event->subject = dict_key(file);
  event->stream->file_call_ns = event->time_ns;
  file->time_ns += event->counted_ns;
  if (!event->counts)
    return;
  file->calls++;
  histogram_add(&file->durations, duration_of(event));
  file->lacks_percentiles |= event->time_ns < event->image->picked_until_ns;
  if (has_failed(analysis, event)) {
    file->errors++;
    file->last_error = (int)number(event, F_error);
    failure_add(analysis, event, event->info->name, dict_key(file), file->last_error);
  }
}

static void count_open(struct analysis *analysis, const struct event *event, struct file *file) {
  file->opens += event->counts;
  if (event->counts && !file->opened_by)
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
    descriptor_set_blocking(table_of(analysis, event), integer(event, fd),
                            !(number(event, flags) & SOCK_NONBLOCK));
}

static uint64_t bytes_moved(const struct event *event) {
  if (!event->counts || integer(event, F_ret) < 0)
    return 0;
  return number(event, value_of(event, F_bytes) ? F_bytes : F_ret);
}

/* Descriptors come and go */

void on_inherited(struct analysis *analysis, struct event *event) {
  struct descriptors *table = table_of(analysis, event);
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
            : file_with_no_name(analysis, actor(analysis, event)->name, integer(event, F_fd));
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
  open_as(analysis, event, unnamed(analysis, event, OTHER_KIND, what));
}

void on_pipe(struct analysis *analysis, struct event *event) {
  open_pair(analysis, event, unnamed(analysis, event, PIPE_KIND, "pipe"), F_read_fd, F_write_fd);
}

void on_popen(struct analysis *analysis, struct event *event) {
  open_as(analysis, event, unnamed(analysis, event, PIPE_KIND, "pipe"));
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
  count_call(analysis, event, file ?: stand_in(analysis, event, fd));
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
    descriptor_set_blocking(table_of(analysis, event), integer(event, F_fd),
                            file && file->kind == SOCKET_KIND &&
                                !(number(event, F_arg) & O_NONBLOCK));
  }
}

void on_close(struct analysis *analysis, struct event *event) {
  /* A stream in memory has no descriptor. */
  if (integer(event, F_fd) < 0 && !number(event, F_error))
    return;
  struct file *file =
      close_descriptor(analysis, event) ?: stand_in(analysis, event, integer(event, F_fd));
  count_call(analysis, event, file);
  if (file->kind == SOCKET_KIND)
    peer_close(analysis, event, file, integer(event, F_fd));
  /* fclose empties the buffer, and that write has been counted. */
  const struct stream *stream = event->stream;
  if (stream->buffer_moved_ns > start_of(event) && stream->buffer_time_ns <= event->counted_ns)
    file->time_ns -= stream->buffer_time_ns;
}

void on_close_range(struct analysis *analysis, struct event *event) {
  if (succeeded(event) && !(number(event, F_flags) & CLOSE_RANGE_ONLY_ON_EXEC))
    descriptors_close(table_of(analysis, event), number(event, F_first), number(event, F_last),
                      start_of(event), event->time_ns);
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
  file->bytes_read += bytes_moved(event);
  if (file->kind == SOCKET_KIND)
    peer_read(analysis, event, file, integer(event, F_fd));
}

void on_write(struct analysis *analysis, struct event *event) {
  struct file *file = far_end(analysis, event);
  count_call(analysis, event, file);
  file->bytes_written += bytes_moved(event);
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
  from->bytes_read += bytes_moved(event);
  to->bytes_written += bytes_moved(event);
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
    descriptor_set_blocking(table_of(analysis, event), integer(event, F_fd), false);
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
  if (succeeded(event) && !table_of(analysis, event)->is_unknown)
    table_of(analysis, event)->cwd = event->subject;
}

/* Sockets */

/* It counts as opened once it has a peer or an address. */
void on_socket(struct analysis *analysis, struct event *event) {
  struct file *file = unnamed(analysis, event, SOCKET_KIND, "socket");
  if (succeeded(event))
    open_descriptor(analysis, event, F_ret, file);
  else
    count_call(analysis, event, file);
  note_mode(analysis, event, F_ret, F_type);
}

void on_socket_pair(struct analysis *analysis, struct event *event) {
  open_pair(analysis, event, unnamed(analysis, event, SOCKET_KIND, "socket pair"), F_fd, F_peer_fd);
  note_mode(analysis, event, F_fd, F_type);
  note_mode(analysis, event, F_peer_fd, F_type);
}

static void name_socket(struct analysis *analysis, struct event *event, struct file *file) {
  count_call(analysis, event, file);
  if (succeeded(event) || number(event, F_error) == EINPROGRESS) {
    count_open(analysis, event, file);
    descriptor_rename(table_of(analysis, event), integer(event, F_fd), file);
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
