/* What /proc says of other processes and their threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "tools/util/map.h"

FILE *proc_open(pid_t pid, const char *name);

/* What a process or thread takes its own id to be, which differs inside a container. `is_nested`
 * may be NULL. */
uint32_t proc_inner_id(pid_t id, bool *is_nested);

/* Visits the threads of a process; or with 0, all processes. */
void proc_list(pid_t pid, void (*visit)(pid_t id, void *context), void *context);

struct proc_thread {
  char name[16];
  char state;          /* As ps(1) has it. */
  uint64_t cpu_ns;     /* User and system time. */
  uint64_t started_ns; /* On CLOCK_BOOTTIME. */
};

/* False if it has ended. */
bool proc_read_thread(pid_t pid, pid_t tid, struct proc_thread *thread);

/* The pid, as seen from here, of the process that calls itself `inner` and has `mapping` in the
 * name of a mapping; or 0. `nested` keeps the processes in containers between calls: start it
 * empty, and free it with map_free(). */
pid_t proc_find(uint32_t inner, const char *mapping, struct map *nested);
