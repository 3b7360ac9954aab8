/* What an analysis knows: its sums, each in a dictionary. */
#pragma once

#include <signal.h>

#include "common/format/usage.h"
#include "tools/analysis/breakdown.h"
#include "tools/analysis/histogram.h"
#include "tools/input/pairs.h"
#include "tools/symbols/symbols.h"
#include "tools/util/dict.h"
#include "tools/util/gaps.h"

/* Who ran */

struct descriptors {
  struct descriptor *slots;
  size_t count;
  int64_t families;        /* How many sets of copies it has had. */
  const char *cwd;         /* NULL where it is not known. */
  int64_t cwd_ns;          /* When that was its name. */
  struct descriptor *kept; /* The pipes and sockets that it had before its exec. */
  size_t kept_count, kept_capacity;
  struct map kept_by_inode; /* Their indexes, plus 1. */
  unsigned untracked;       /* As the event of that name has it. Those parts stay empty. */
  struct late_close *late;
  size_t late_count, late_capacity;
  bool is_unknown; /* Changes to it may be missing now, so it stays empty. */
};

/* What the kernel says that a process has used. */
struct process_usage {
  struct reading {
    int64_t time_ns;
    struct resources usage;
  } * readings; /* By time, up to the window's end. */
  size_t count, capacity;
  struct resources sum; /* Between these two times. */
  int64_t from_ns, until_ns;
  bool is_known;
};

/* CPU time in the window: that which samples stand for, and that whose samples were lost. */
struct sampled {
  uint64_t cpu_ns, lost_ns;
};

/* A pid from its birth to its end, through any number of execs. */
struct process {
  uint32_t index;
  int64_t pid, parent_pid;
  const char *name, *command;
  int64_t start_ns, end_ns;
  enum { END_UNKNOWN, END_EXITED, END_KILLED } end;
  int end_code; /* The exit code or the signal. */
  const struct stack *crashed_in;
  const struct stack *fault_stack; /* Of its last fault, which it may have handled. */
  int fault_signal;
  uint32_t space;     /* Its pid namespace, as a number of our own. */
  uint32_t pid_lives; /* How many earlier processes had that pid, in any namespace. */
  struct process *unmatched, *next_unmatched; /* Children that may have another pid for it. */
  bool is_reaped;
  bool was_running; /* At its last STATUS_EVENT. */
  bool is_gone;     /* It has died, but the drain could not tell how. */
  uint64_t allocations, peak_bytes;
  uint32_t other_allocators; /* Its images whose malloc is out of the tracer's reach. */
  bool heap_is_unseen;
  struct image *image; /* The latest; NULL until it has a trace of its own. */
  struct descriptors descriptors;
  bool announced; /* Its parent has told of its birth. */
  bool in_exec;   /* Its last word was an exec, so a new image should follow. */
  const char *next_command;
  bool selected;
  bool lacks_peak;
  bool is_left_open_taken;
  const char *spawn_paths;    /* Those that it has prepared for its next spawn; or NULL. */
  struct process_usage usage; /* Once the pass is over. */
};

/* One program in a process: one trace, or the snapshots of one. */
struct image {
  struct process *process;
  const struct ctfread_trace *trace;
  struct map blocks;      /* The live heap, by address. */
  struct map displaced;   /* Addresses that were given out while they seemed live. */
  uint32_t heap_distance; /* Where the heap is sampled; then `blocks` goes by the samples' ids. */
  struct address_range *mappings, *displaced_mappings; /* The live anonymous ones. */
  uint32_t page_size;
  bool has_other_allocator, holds_samples;
  uint64_t live_bytes;
  bool forked, selected;
  struct map threads;     /* The latest of each tid, by tid plus one. */
  struct map lock_blocks; /* By the address of a block that holds a lock: those locks. */
  int64_t status_ns, earlier_status_ns; /* Its last two STATUS_EVENTs. */
  bool has_open_calls;
  bool has_libc_events;
  struct sampled sampled;
  struct image_calls *calls; /* Its open calls of instrumented functions; or NULL. */

  /* Kept by coverage.c. */
  struct coverage *coverage;
  int64_t coverage_due_ns;
  int64_t scopes_from_ns;    /* A scope that began earlier may lack events. */
  int64_t exchanges_from_ns; /* The same for a wait for a peer. */
  int64_t picked_until_ns;   /* Until then, rules leave out some reads or writes. */
  bool lacks_frees;          /* For now. */
  bool lacks_mappings;       /* The same. */
  bool lacks_heap;           /* It has had a gap in its allocations or frees. */
  bool lost_frees;           /* Its addresses show that, though no gap does. */
};

struct thread {
  struct image *image;
  struct process *process; /* The image's, except in a child of vfork. */
  int64_t tid;
  const char *name;
  struct run *innermost; /* Of its open runs; see runs.h. */
  uint32_t *open_counts; /* How many those are, by the index of their scope. */
  size_t open_capacity;
  struct nesting *nesting;         /* For their self time. */
  struct open_call *open_calls[2]; /* When it was last seen in any: the outer, and the inner. */
  struct thread_time *time;        /* See times.h. NULL until it has an event. */
  bool has_started, has_ended;
  bool is_replaced;    /* By a later thread with its tid. */
  bool has_reused_tid; /* In its process. */
};

/* What they did */

/* The program has connected to a server, and accepted a client. */
enum peer_role { ROLE_NOT_KNOWN, ROLE_SERVER, ROLE_CLIENT };

struct file { /* Keyed by its path. */
  const char *kind;
  uint64_t opens, calls, errors, bytes_read, bytes_written, time_ns;
  int last_error;
  const struct stack *opened_by;
  struct histogram durations;
  bool lacks_percentiles; /* Rules chose among its calls. */
  enum peer_role role;
  struct latency *latency; /* Of a server; see peers.c. */
  int64_t renamed_ns;      /* The last rename from or to this path; or 0. */
  struct file
      *bound_at; /* Of "./name": the one socket that was bound as "name"; itself if several were. */
};

struct left_open {
  const struct process *process;
  const struct file *file;
  const struct stack *opened_by;
  uint64_t lowest_fd, count;
};

struct heap_use {
  const struct stack *stack;
  uint64_t allocations, bytes, short_lived, leaked, leaked_bytes;
  uint64_t live_bytes, peak_bytes; /* The second is its share of the whole heap's peak. */
  uint64_t samples, leaked_samples;
  double allocations_owed, leaked_owed; /* What rounding has left of the samples' weights. */
  bool is_origin;     /* The stack only tells whose the blocks are, and is no call site. */
  uint64_t peak_seen; /* The peak that `peak_bytes` is for. */
};

static inline void add_use(struct heap_use *sum, const struct heap_use *use) {
  sum->allocations += use->allocations;
  sum->bytes += use->bytes;
  sum->peak_bytes += use->peak_bytes;
  sum->short_lived += use->short_lived;
  sum->leaked += use->leaked;
  sum->leaked_bytes += use->leaked_bytes;
  sum->samples += use->samples;
  sum->leaked_samples += use->leaked_samples;
}

/* The sums of the heap. Those of anonymous mappings use only a part. */
struct memory {
  struct heap_use *uses; /* By stack index; 0 has what came with no stack. */
  size_t use_count;
  uint64_t live_bytes, peak_bytes, peaks;
  int64_t peak_ns;
  bool has_stacks;   /* Some allocation came with one. */
  uint32_t distance; /* Between samples, if any heap is sampled. */
  uint64_t samples_lost,
      holdings_lost;      /* The tracer had no room: by the events, and by listings. */
  uint64_t runtime_bytes; /* Never freed, but the C and C++ libraries' own, and so not leaked. */
  uint64_t other_allocators;
  const struct process *unseen_in; /* If there is one, the totals are not known. */
  uint64_t failures, mappings, mapped_bytes, mapped_files;
  uint64_t missed_frees, missed_allocations;
  uint64_t cut_short, killed; /* Processes with live blocks: at the trace's end, or at a kill. */
};

struct wait_sum {
  uint64_t waits, wait_ns, max_ns;
};

struct lock {
  const char *name, *kind;
  const struct process *process;
  uint64_t address;
  const struct stack *allocated_by;
  bool idle;
  struct wait_sum sum;
  struct waiter *waiters;
  size_t waiter_count;
  struct lock *next_in_block;
  struct lock **current; /* Where it stands for its address, until its block is freed. */
};

struct waiter {
  const struct lock *lock;
  const struct thread *thread; /* NULL stands for the rest of a crowd. */
  const struct stack *stack;
  struct wait_sum sum;
  struct waiter *next;
};

struct scope {
  const char *name;
  bool is_function;    /* By -finstrument-functions. */
  bool names_function; /* By TRACE_FUNCTION. */
  bool is_async;
  bool overlaps; /* Its runs do not always nest, so what lies within one need not be its child. */
  bool shares_time; /* With such a run, so that its self time is not known. */
  bool lacks_self;  /* Some of what it holds may be missing. */
  bool lacks_cpu;   /* Samples of a run may be missing. */
  uint64_t total_ns, self_ns, cpu_ns, unfinished;
  uint64_t longest_unfinished_ns; /* Of those whose end cannot be in a gap. */
  uint64_t lone_ends;             /* With no begin and no duration. */
  uint64_t ambiguous;             /* Async runs that ended while another with their id was open. */
  uint64_t recursive_ns;          /* Of a function: in calls within its own calls. */
  struct histogram durations;
  const char *group; /* Only in the records of groups.c. */

  /* Kept by slowest.c. */
  struct slow_run **slowest; /* The longest is first. */
  size_t slow_count, slow_capacity;
  uint64_t slow_floor_ns; /* A shorter run is not among them. */
};

/* A scope as reached through certain others. A parent's index is below its children's. */
struct scope_path {
  const struct scope_path *parent;
  const struct scope *scope;
  uint64_t self_ns;
  unsigned depth;
};

static inline bool scope_has_self(const struct scope *scope) {
  return !scope->is_async && !scope->shares_time;
}

struct counter {
  const char *name;
  uint64_t samples;
  long double min, max, sum, last; /* Wide enough for any 64-bit integer. */
};

struct tally { /* Of the events of one name, which is its key. */
  uint64_t count, errors, time_ns;
};

enum category {
  CATEGORY_OTHER,
  CATEGORY_SCOPE,
  CATEGORY_FUNCTION,
  CATEGORY_FILE,
  CATEGORY_NET,
  CATEGORY_LOCK,
  CATEGORY_IDLE,
  CATEGORY_PROCESS,
  CATEGORY_MEMORY,
  CATEGORY_COUNTER,
  CATEGORY_ASYNC, /* A run that does not nest among those of its thread. */
  CATEGORIES,
};

extern const char *const category_names[CATEGORIES];

static inline enum category scope_category(const struct scope *scope) {
  return scope->is_function ? CATEGORY_FUNCTION : scope->is_async ? CATEGORY_ASYNC : CATEGORY_SCOPE;
}

/* A call that had not returned at a snapshot, or at the end of its process. */
struct open_call {
  const struct thread *thread;
  const char *name, *object;
  enum category category;
  int64_t start_ns, seen_ns; /* The second is the last time. */
  struct lock *lock;         /* What it counts for, if anything. */
  struct file *files[2];
  struct file *peer;                /* Whose answer to a connect it waits for; or NULL. */
  const struct stack *stack, *line; /* Where there is no stack, the second has the caller. */
  const struct scope_path *path;
  const struct thread *holder; /* Of the lock; or the thread that it joins. */
  uint32_t holder_tid, deadlock;
  bool holder_is_certain, joins, has_returned;
  bool is_scope;  /* A run whose begin is held. */
  bool is_hidden; /* The call around it says the same. */
  /* Once the pass is over. */
  bool is_blocked;
  uint64_t wait_ns;
};

/* The pass */

struct analysis_options {
  /* The window; INT64_MIN and INT64_MAX where it is open. Earlier events do not count, but they say
   * which file a descriptor is, and which blocks are live. Of a call or scope that reaches
   * out of it, the time within it counts. */
  int64_t begin_ns, end_ns;
  const char *processes; /* Only these pids and program names count; NULL for all. */
  const char *skip;      /* Functions and modules that are no call sites; may be NULL. */
  bool filtered;         /* The caller leaves out some events. */
};

/* How much of the window the trace covers. */
struct covered {
  int64_t whole_since_ns; /* No event is missing after this; INT64_MAX if some are to the end. */
  bool lacks_events, lacks_processes;
  bool lacks_peak, lacks_leaks; /* Those figures of the heap cannot be known. */
  bool lacks_frees; /* Some may be missing, even if the tracer's table gives the leaks. */
  bool lacks_mapped_peak, lacks_mapped_leaks;
  uint64_t lacks_left_open; /* Processes whose last descriptors are not known. */
  const char *rules;        /* The first that left events out, or NULL. */
  uint64_t jumps;           /* Gaps between snapshots whose events nothing counts. */
  size_t snapshots;
  const char *snapshot_cause; /* Of the newest, or NULL. */
};

struct analysis {
  struct analysis_options options;
  const struct ctfread *reader;
  struct symbols *symbols;
  struct observer **observers;
  size_t observer_count, observer_capacity;
  struct breakdown *breakdowns; /* NULL; or an observer's, one for each breakdown_id. */
  bool wants_scope_paths;       /* This and `breakdowns` may be set before the first item. */
  bool damaged; /* Set by a CTFREAD_DAMAGE item, or by a caller that holds those back. */

  int64_t origin_ns;        /* The trace's first event. */
  int64_t begin_ns, end_ns; /* The part of it that counts. */
  uint64_t events, libc_events, discarded, lost_packets, unknown_descriptors;
  struct gaps gaps;
  struct covered covered;

  struct dict texts, processes, threads, files, locks, waiters;
  struct dict scopes, scope_paths, counters, logs, tallies;
  struct dict failures, left_open, exchanges, requests;
  int64_t renamed_ns;              /* The last of any file. */
  const struct process *untracked; /* The first whose names could not be followed. */
  struct exchange *spare_exchanges;
  struct memory memory, mapped;
  struct run *spare_runs;
  struct pairs runs;       /* The open ones. */
  struct details *details; /* NULL unless details_start() was called. */

  bool has_sampling;      /* It was on at some time. */
  bool lacks_cpu_samples; /* A thread lived while it was off, or has a gap. */
  uint64_t unsampled_ns;  /* What such threads ran then, as far as their clocks tell. */
  struct sampled sampled;
  struct dict time_uses;

  struct dict open_calls, lock_places;
  uint64_t threads_unseen; /* Their open calls were not noted. */

  struct map living;    /* The latest process of each pid of each namespace. */
  struct map pid_lives; /* How many processes have had each pid, by pid plus one. */
  struct dict numbered; /* Images, by their recording and their number in it. */
  uint32_t space_count;
  struct image **images;
  struct survey *survey; /* Until the pass begins. */
  struct dict streams, coverages;
  struct map first_gaps;   /* The first gap in each pid's descriptors, by pid plus one. */
  struct stream **current; /* For each stream of the reader. */
  struct class_info *classes;
  size_t image_count, current_count, class_count;
  bool in_window;        /* It has begun. */
  bool past_window;      /* It has ended too. */
  int64_t window_due_ns; /* When one of those changes. */
};

/* The image that a trace is of; NULL until the pass has met it. */
static inline struct image *known_image(const struct analysis *analysis,
                                        const struct ctfread_trace *trace) {
  size_t index = ctfread_trace_process(trace);
  return index < analysis->image_count ? analysis->images[index] : NULL;
}

/* Whether it is selected, and lived in the window. */
static inline bool has_crashed(const struct process *process) {
  int signal = process->end == END_KILLED ? process->end_code : 0;
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGABRT;
}

static inline bool process_counts(const struct analysis *analysis, const struct process *process) {
  return process->selected && process->end_ns >= analysis->options.begin_ns;
}

static inline const char *process_command(const struct process *process) {
  return process->in_exec ? process->next_command : process->command;
}

/* Nothing says which of its blocks a killed process would still have freed. */
static inline bool leak_sum_is_unknown(const struct analysis *analysis) {
  return analysis->covered.lacks_leaks || analysis->memory.killed;
}

/* A sample does not tell whether other blocks were made during its life. */
static inline bool short_lives_are_unknown(const struct analysis *analysis) {
  return analysis->covered.lacks_frees || analysis->memory.distance;
}

/* The frame that is to answer for a stack: the innermost of the program's own code that --skip does
 * not name. `*place` gets its position in the stack. */
const struct frame *stack_site(const struct analysis *analysis, const struct stack *stack,
                               size_t *place);

/* Equal for the stacks that make one row of the memory's sections. `stack` may be NULL. */
struct site_key {
  uint64_t program, function, file, line;
};
struct site_key site_key(struct analysis *analysis, const struct stack *stack);

/* A frame's function, or else its module and offset. */
const char *frame_label(struct analysis *analysis, const struct frame *frame);

/* A text that lasts as long as the analysis. Equal ones have equal addresses. */
const char *analysis_text(struct analysis *analysis, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A lasting copy of a string; "" for NULL or another kind. */
const char *lasting_text(struct analysis *analysis, const struct ctfread_value *value);
