/* Finds the buffer of a running process. The file's mode decides who may: its user, and root. */
#ifndef TOOLS_TRACE_TARGET_H
#define TOOLS_TRACE_TARGET_H

#include <sys/types.h>

#include "libctftrace/ring/buffer.h"

/* One buffer; or, for the pid of a `ctftrace record`, those of all that it drains. */
struct target {
  pid_t pid;
  struct buffer *buffers;
  size_t count, capacity;
  bool is_launcher;
  int error;
};

int target_find(struct target *target, pid_t pid);
/* The same for a typed operand; exits with a plain message where there is none. */
void target_require(struct target *target, const char *operand);
void target_close(struct target *target);

/* Wakes whoever drains the buffer. */
void wake_drain(struct buffer *buffer);

#endif
