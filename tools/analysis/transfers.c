/* The calls that move bytes, and the files that those count for. */
#include <sys/socket.h>

#include "tools/analysis/handlers.h"

/* An asynchronous read or write whose result is still to come. */
struct request {
  struct file *file; /* NULL once it has been counted. */
  int64_t began_ns;
  bool writes;
};

static uint64_t bytes_moved(const struct event *event) {
  if (!event->counts || integer(event, F_ret) < 0)
    return 0;
  uint64_t bytes = number(event, value_of(event, F_bytes) ? F_bytes : F_ret);
  return bytes > number(event, F_other_bytes) ? bytes - number(event, F_other_bytes) : 0;
}

/* A peek or a copy leaves the bytes to be read again, and the queue of errors gives back our own.
 */
static uint64_t bytes_taken(const struct event *event) {
  return event->info->detail || number(event, F_flags) & (MSG_PEEK | MSG_ERRQUEUE)
             ? 0
             : bytes_moved(event);
}

static void count_bytes(struct analysis *analysis, const struct event *event, struct file *file,
                        uint64_t read, uint64_t written) {
  file->bytes_read += read;
  file->bytes_written += written;
  if (read || written)
    ENTER_EVENT(analysis, BREAKDOWN_FILES, file,
                event, [AMOUNT_BYTES] = read, [AMOUNT_WRITTEN] = written);
}

void on_read(struct analysis *analysis, struct event *event) {
  struct file *file = far_end(analysis, event, false);
  count_call(analysis, event, file);
  count_bytes(analysis, event, file, bytes_taken(event), 0);
  if (file->kind == SOCKET_KIND && !(number(event, F_flags) & MSG_ERRQUEUE))
    peer_read(analysis, event, file, integer(event, F_fd));
}

void on_write(struct analysis *analysis, struct event *event) {
  struct file *file = far_end(analysis, event, true);
  count_call(analysis, event, file);
  count_bytes(analysis, event, file, 0, bytes_moved(event));
  if (file->kind == SOCKET_KIND) {
    connect_if_fast_open(analysis, event, file);
    peer_write(analysis, event, file, integer(event, F_fd));
  }
}

void on_read_or_write(struct analysis *analysis, struct event *event) {
  (number(event, F_reads) ? on_read : on_write)(analysis, event);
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
  count_bytes(analysis, event, from, bytes_taken(event), 0);
  count_bytes(analysis, event, to, 0, bytes_moved(event));
  peer_read(analysis, event, from, integer(event, F_in_fd));
  peer_write(analysis, event, to, integer(event, F_out_fd));
}

static struct request *request_of(struct analysis *analysis, const struct event *event) {
  const uint64_t key[] = {(uintptr_t)event->image, number(event, F_id)};
  return dict_get(&analysis->requests, key, sizeof key, sizeof(struct request), NULL);
}

static void start(struct analysis *analysis, struct event *event, bool writes) {
  struct file *file = file_of(analysis, event, F_fd);
  *request_of(analysis, event) = (struct request){file, event->time_ns, writes};
  event->subject = dict_key(file);
}

void on_start_read(struct analysis *analysis, struct event *event) {
  start(analysis, event, false);
}

void on_start_write(struct analysis *analysis, struct event *event) {
  start(analysis, event, true);
}

/* After a gap, the id may be that of another request. */
void on_finish(struct analysis *analysis, struct event *event) {
  struct request *request = request_of(analysis, event);
  if (request->file && request->began_ns >= event->image->exchanges_from_ns) {
    uint64_t bytes = bytes_moved(event);
    count_call(analysis, event, request->file);
    count_bytes(analysis, event, request->file, request->writes ? 0 : bytes,
                request->writes ? bytes : 0);
  }
  request->file = NULL;
}

void describe_bytes(struct analysis *analysis, const struct event *event, struct step *step) {
  event_handler *handler = event->info->handler;
  if (handler == on_read_or_write)
    handler = number(event, F_reads) ? on_read : on_write;
  else if (handler == on_finish && event->subject)
    handler = request_of(analysis, event)->writes ? on_write : on_read;
  if (handler == on_read)
    step->bytes_read = bytes_taken(event);
  else if (handler == on_write || handler == on_buffer_write || handler == on_transfer)
    step->bytes_written = bytes_moved(event);
  if (handler == on_transfer && !event->info->detail)
    step->source = dict_key(file_of(analysis, event, F_in_fd));
}
