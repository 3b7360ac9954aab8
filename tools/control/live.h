/* Looks at running processes: their threads, and the calls that those are in. It only reads, and
 * keeps no buffer open between looks. */
#pragma once

#include "common/format/ids.h"
#include "tools/control/proc.h"
#include "tools/symbols/symbols.h"
#include "tools/util/dict.h"

struct live_thread {
  pid_t tid; /* As seen from here. */
  uint32_t inner_tid;
  struct proc_thread seen; /* With a `state` of 0 only the name is known. */
  uint64_t seen_ns;
  double cpu_share; /* Of one CPU, since the look before; below 0 if not known. */
};

struct live_call {
  uint64_t began, object;         /* As in its thread's activity. */
  uint32_t tid, holder, deadlock; /* As in struct wait. */
  bool is_certain;
  const char *name; /* With its provider. */
  uint64_t duration_ns;
  const struct stack *stack; /* Of its caller alone where it has no stack; or NULL. */
};

struct live_descriptor {
  struct live_descriptor *next; /* Another lifetime of the same number. */
  uint64_t since, until;
  enum descriptor_kind kind;
  char name[];
};

/* One image. */
struct live_process {
  /* These last from look to look. */
  struct live_memory {
    pid_t pid; /* As seen from here; 0 where /proc does not show it. */
    bool is_nested;
    struct space *space;
    uint64_t catalog_read;
    struct map classes, stacks; /* By id plus 1: a name; and a note's offset in the catalog. */
  } kept;

  uint32_t inner_pid, threads_unseen;
  const char *name;
  struct live_thread *threads;
  struct live_call *calls; /* A thread's outer call comes before its inner one. */
  size_t thread_count, thread_capacity, call_count;
  struct map descriptors; /* By number plus 1. */
};

struct live {
  struct symbols *symbols;
  pid_t pid;             /* As tracees_visit() takes it; 0 for all of the user's recordings. */
  struct dict processes; /* Of struct live_process. */
  struct dict threads;   /* Copies, by tid and start. */
  struct dict names;
  uint64_t looked_ns;
};

/* `operand` is a pid as it was typed, or NULL. Exits with a message if that is not traced. */
void live_start(struct live *live, struct symbols *symbols, const char *operand);
/* Replaces the last look. Returns what tracees_visit() does. */
int live_look(struct live *live);
void live_free(struct live *live);

/* What a descriptor was when a call began, or NULL. */
const struct live_descriptor *live_descriptor(const struct live_process *process, int32_t fd,
                                              uint64_t began);
