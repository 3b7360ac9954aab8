/* What an output is shown during the pass, once analysis_observe() has added it. */
#pragma once

#include "tools/analysis/sums.h"

/* A TRACE_FLOW, which has no side and no scope; or one end of an async run. */
struct flow_point {
  const struct thread *thread;
  int64_t time_ns;
  uint64_t id;
  enum scope_side side;
  const struct scope *scope;
};

/* An event that counts, or a whole run of a scope. */
struct step {
  const struct thread *thread;
  enum category category;
  const char *name;
  const char *subject; /* The file or lock that it acted on, or NULL. */
  int64_t start_ns;
  uint64_t duration_ns;
  bool lasts;      /* It is a call or a scope, and not an instant. */
  bool unfinished; /* A scope or call that was open when its thread's events ended. */
  bool spans_loss; /* An unfinished run whose stream then lost events, perhaps its end. */
  const struct counter *counter;
  const struct ctfread_item *log_line;    /* The event, if it is one. */
  const struct ctfread_value *fields;     /* May be NULL. Of a run: those of its second event. */
  size_t first_field;                     /* The one before it only repeats the duration. */
  const char *kept;                       /* Of a run: what keep() made of its first event. */
  const struct ctfread_class *kept_class; /* Of that event, or NULL. */
  const uint64_t *async_id;               /* Or NULL. */
  const struct flow_point *point;         /* If it is a TRACE_FLOW that belongs to no run. */
  const struct scope *scope;              /* Of a run. */
  uint64_t counted_ns;                    /* What a finished run adds to its scope's total, */
  bool is_recursive;                      /* unless it lies in another of the same function. */
  const struct ctfread_item *event;       /* NULL for a run, and for an unfinished call. */
  const struct stack *open_stack;         /* Of an unfinished call; may be NULL. */
  uint64_t bytes_read, bytes_written;     /* From and to `subject`. */
  const char *source;                     /* The file that those written were copied from. */
};

struct cpu_sample {
  const struct thread *thread; /* Its open runs are those that the sample falls in. */
  int64_t time_ns;
  uint64_t cpu_ns;
  const struct stack *stack; /* May be NULL. */
};

/* A block of the heap, or a sample of them. */
struct allocation {
  const struct thread *thread;
  const struct ctfread_item *event;
  uint64_t size;
  uint64_t blocks, bytes;    /* What it stands for. */
  const struct stack *stack; /* May be NULL. */
};

struct observer {
  void (*step)(struct observer *self, const struct step *step);
  /* May be NULL. Returns a text from malloc, or NULL. */
  char *(*keep)(struct observer *self, const struct ctfread_value *fields);
  void (*finish)(struct observer *self); /* May be NULL. The sums are whole by then. */
  /* May be NULL. Gets every point, in the order of time. */
  void (*flow)(struct observer *self, const struct flow_point *point);
  /* May be NULL. Gets each CPU sample that counts. A sample is no step. */
  void (*sample)(struct observer *self, const struct cpu_sample *sample);
  /* May be NULL. Gets each allocation that counts. */
  void (*allocation)(struct observer *self, const struct allocation *allocation);
};
