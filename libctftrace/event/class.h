/* What the runtime knows of one event class. */
#pragma once

#include "libctftrace/session/class_ids.h"

/* One test that every accepted event passes, so that most others cost a few loads: an integer's
 * range, or the first bytes of a text. */
struct prefilter {
  uint32_t sequence; /* Odd while it changes. */
  uint32_t offset;
  uint64_t mask; /* Of the 8 bytes there. All zeros lets everything pass. */
  uint64_t low, span;
};

enum plan {
  PLAN_CHANNEL = CHANNEL_COUNT - 1,
  PLAN_STACK = 4,
  PLAN_CONDITION = 8,   /* Its values decide whether it is written. */
  PLAN_TRIGGER = 16,    /* It may cause a snapshot. */
  PLAN_RUN = 32,        /* A rule or a trigger judges the runs of its scope as a whole. */
  PLAN_IF_SLOW = 64,    /* Its stack is walked only if its last field, a duration, is long. */
  PLAN_OPENED_AT = 128, /* It makes a descriptor, and so has its caller's address. */
};

/* The bits that tell apart the classes of one declaration in a trace. */
enum twin { TWIN_MISSING = 1, TWIN_HELD = 2, TWINS = 4 };

/* Never freed, and never points into a module: so dlclose needs nothing. */
struct event_class {
  struct prefilter prefilter;
  uint32_t plan;       /* enum plan */
  uint32_t epoch;      /* The buffer that `plan`, `ids` and `record` are for. */
  uint32_t ids[TWINS]; /* By enum twin. */
  uint32_t index;
  uint32_t scope;     /* With PLAN_RUN: a hash of the scope's name. */
  uint32_t times_off; /* How often the rules have been found to leave it out. */
  uint8_t alignment;
  uint8_t part;   /* CTFTRACE_NO_RUN_ and the like. */
  int64_t record; /* Its description in the catalog. */
  struct event_class *next;
  char description[];
};
