/* Finds the buffer of a running process. The file's mode decides who may: its user, and root. */
#pragma once

#include <sys/types.h>

#include "tools/control/buffers.h"

/* One buffer; or, for the pid of a `ctftrace record`, those of all that it drains. */
struct tracees {
  pid_t pid;
  struct buffer *buffers;
  size_t count, capacity;
  char recording[RECORDING_PATH_SIZE]; /* Its path from here; empty for a process that is alone. */
  bool is_record;
};

/* Visits them one by one. Returns 0, or why there is none: -ESRCH where there is no such process,
 * -EACCES, -EPROTONOSUPPORT, or -ENOENT. */
int tracees_visit(pid_t pid, buffer_visitor *visit, void *context);
/* The same, and keeps them open. */
int tracees_find(struct tracees *tracees, pid_t pid);
/* The same for a typed operand; exits with a plain message where there is none. */
void tracees_require(struct tracees *tracees, const char *operand);
void tracees_close(struct tracees *tracees);

/* The events that the process has registered, those of run time included. */
void registered_events(struct buffer *buffer, void (*visit)(const char *description, void *context),
                       void *context);
