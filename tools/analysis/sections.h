/* A report: the sums of an analysis as tables, with totals and notes, for any output to write. */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/analysis/table.h"

enum section_id {
  SECTION_DEADLOCKS,
  SECTION_BLOCKED,
  SECTION_PROCESSES,
  SECTION_CPU,
  SECTION_THREADS,
  SECTION_FILES,
  SECTION_PEERS,
  SECTION_CLIENTS,
  SECTION_FAILURES,
  SECTION_DESCRIPTORS,
  SECTION_MEMORY,
  SECTION_LEAKS,
  SECTION_MAPPINGS,
  SECTION_LOCKS,
  SECTION_IDLE,
  SECTION_SCOPES,
  SECTION_SLOWEST,
  SECTION_COUNTERS,
  SECTION_LOGS,
  SECTION_EVENTS,
  SECTIONS,
};

struct section {
  const char *name;    /* For --section, and in JSON. */
  const char *aliases; /* "lock|waits" */
  const char *title;
  const struct column *columns;
  const char *rank_by;
  void (*fill)(struct analysis *analysis, struct table *table);
};

extern const struct section sections[SECTIONS];

/* The columns of a lock's `waiters`. */
enum { WAITER_THREAD, WAITER_TID, WAITER_WAITS, WAITER_TIME, WAITER_FUNCTION, WAITER_STACK };

struct note {
  const char *text;
  enum note_kind {
    NOTE_INEXACT, /* It casts doubt on a figure. */
    NOTE_UNSEEN,  /* It says what the trace cannot show. */
    NOTE_NO_NAMES,
    NOTE_LEFT_OUT, /* It says what was not read. */
  } kind;
};

enum { NOTES_MAX = 32 };

struct report {
  struct analysis *analysis;
  struct table *tables[SECTIONS]; /* NULL where a section is not wanted. */
  bool chosen;                    /* The user named the sections. */
  const char *title;
  size_t processes;
  struct heap_use heap; /* Summed over all stacks. */
  struct note notes[NOTES_MAX];
  size_t note_count;
};

/* `wanted` has a bit for each section, or is 0 for all. `sort_by` may be NULL. */
void report_build(struct report *report, struct analysis *analysis, unsigned wanted,
                  const char *sort_by);
void report_free(struct report *report);

/* Call it after the tables are written: only then is it known which binaries were needed. */
void report_gather_notes(struct report *report);

/* Without them, files, the heap and waits are not known, and not just absent. */
bool records_libc_calls(const struct analysis *analysis);
