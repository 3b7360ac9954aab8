/* The buffer behind struct output. */
#include "tools/util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/util/message.h"
#include "tools/util/progress.h"

enum { BUFFER_SIZE = 64 << 10 };

static void allocate(struct output *out, size_t size) {
  size_t used = out->buffer ? out->at - out->buffer : 0;
  out->buffer = must_have(realloc(out->buffer, size));
  out->at = out->buffer + used;
  out->end = out->buffer + size;
}

/* Unlike SIG_IGN, a handler is not passed on to the programs that a command starts. */
static void do_nothing(int signal) {
  (void)signal;
}

bool wants_colour(int fd) {
  const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
  return isatty(fd) && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

void out_open(struct output *out, const char *path) {
  *out = (struct output){.fd = STDOUT_FILENO, .name = "standard output"};
  if (path && strcmp(path, "-") != 0) {
    out->name = path;
    out->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (out->fd < 0)
      die(EXIT_FAILED, "%s: %m", path);
  }
  out->colour = wants_colour(out->fd);
  signal(SIGPIPE, do_nothing);
  allocate(out, BUFFER_SIZE);
}

void out_open_memory(struct output *out) {
  *out = (struct output){.fd = -1};
  allocate(out, OUTPUT_ROOM);
}

void out_flush(struct output *out) {
  if (out->fd < 0)
    return;
  if (out->colour)
    progress_clear();
  for (const char *from = out->buffer; from < out->at;) {
    ssize_t written = write(out->fd, from, out->at - from);
    if (written >= 0) {
      from += written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){out->fd, POLLOUT, 0}, 1, -1);
    } else if (errno == EPIPE) {
      progress_clear();
      exit(EXIT_GOOD);
    } else if (errno != EINTR) {
      die(EXIT_FAILED, "%s: %m", out->name);
    }
  }
  out->at = out->buffer;
}

void out_close(struct output *out) {
  out_flush(out);
  if (out->fd > STDERR_FILENO && close(out->fd) != 0)
    die(EXIT_FAILED, "%s: %m", out->name);
  free(out->buffer);
  *out = (struct output){.fd = -1};
}

void out_make_room(struct output *out) {
  if (out->fd < 0)
    allocate(out, 2 * (out->end - out->buffer));
  else
    out_flush(out);
}

void out_long_bytes(struct output *out, const void *bytes, size_t size) {
  for (const char *from = bytes; size;) {
    size_t piece = size < OUTPUT_ROOM ? size : OUTPUT_ROOM;
    out->at = mempcpy(out_room(out, piece), from, piece);
    from += piece;
    size -= piece;
  }
}

void out_format(struct output *out, const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *text;
  int length = vasprintf(&text, format, list);
  va_end(list);
  out_bytes(out, must_have(length < 0 ? NULL : text), length);
  free(text);
}

void out_colour(struct output *out, enum colour colour) {
  static const char *const codes[] = {
      [COLOUR_OFF] = "\33[0m",     [COLOUR_BOLD] = "\33[1m",   [COLOUR_DIM] = "\33[2m",
      [COLOUR_NAME] = "\33[1;35m", [COLOUR_FIELD] = "\33[36m", [COLOUR_ALERT] = "\33[1;31m"};
  if (out->colour)
    out_text(out, codes[colour]);
}
