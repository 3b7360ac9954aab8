/* The journal: all that a drain knows, but for the cursors in the buffers. It is in shared memory,
 * so any process that may write it can go on where another has stopped, or was killed.
 *
 *   struct config | struct journal | a log of struct stored_class */
#pragma once

#include "libctftrace/session/shared.h"

enum { STREAM_LIMIT = 2048, STREAMS_AT_ONCE = 16, CLOCK_PAIRS = 512 };

/* One stream of the trace. Any ring whose events come after `time` may append to it. */
struct stream_state {
  uint64_t commits, sequence, file_size, discarded, time;
  uint64_t next_begin; /* The earliest that its next packet may begin. */
  uint32_t class;
  uint32_t number, part; /* Its file. */
  uint32_t is_merged;    /* It is for batches of many rings. */
};

enum stream_use {
  STREAM_FREE,
  STREAM_WRITING,
  STREAM_RETIRED, /* Its writer was killed. It never commits again, so that one's cursors stay void.
                   */
};

/* One store switches copies. */
struct saved_stream {
  uint32_t current, use;
  uint64_t owner; /* The live ring that has the first claim to it, or 0. */
  struct stream_state copy[2];
};

/* The trace that is being written. In flight mode, the latest snapshot. */
struct trace {
  uint32_t generation, notes_generation; /* A cursor of another generation is about other files. */
  uint8_t uuid[16], packet_uuid[16];
  char name[FOLDER_SIZE];
  uint8_t is_made, is_complete, is_tree, can_continue;
  uint8_t is_outdated; /* Its metadata is, other than by classes or frequency. */
  uint8_t unused[3];
  uint32_t snapshot, snapshot_process;
  uint32_t links; /* The earlier snapshots whose files it shares. */
  uint32_t stream_count, streams_reserved, event_files, state_files;
  uint32_t single_serial;      /* The process that its environment describes. */
  uint64_t classes, frequency; /* What its metadata covers. */
  uint64_t bytes, state_bytes, first_state_bytes;
  char cause[CAUSE_SIZE]; /* Of the snapshot, or of the single process's end. */
  struct process_info single;
  struct resources single_usage;
};

struct drain_totals {
  uint64_t processes, events, discarded, waited_ns, bytes;
  uint64_t declared; /* Processes that hit any event, on or off. */
  uint64_t left_running;
  uint64_t unwritten, unfinished; /* Events and processes that still need `recover`. */
};

struct journal {
  struct config config;
  uint64_t driver; /* Who worked last. */
  uint8_t at_work; /* Found set by the next, it means that there may be files to mend. */
  uint8_t needs_mending, has_failed;
  uint8_t ended; /* A drain has done all that it could. */
  uint8_t is_removed;
  uint8_t is_kept_here; /* It was being sent, and a recovery has begun a trace on disk. */
  uint8_t unused[2];
  uint32_t generations, last_snapshot;
  uint64_t next_flush_ns, unpruned;
  uint64_t classes_size, classes_reserved;
  uint64_t lost; /* Events of buffers that had to be given up. */
  struct saved_cursor lost_cursor;
  struct drain_totals totals;
  uint64_t frequency;       /* The latest estimate. */
  struct clock_pair latest; /* The latest reading. */
  uint32_t cause_process, pair_count;
  char cause[CAUSE_SIZE]; /* Of a snapshot that is due. */
  char stem[FOLDER_SIZE]; /* PROG-PID */
  struct trace trace;
  struct saved_stream streams[STREAM_LIMIT];
  struct clock_pair pairs[CLOCK_PAIRS];
};
_Static_assert(sizeof(struct journal) <= JOURNAL_MAPPED, "the classes start there");
_Static_assert(offsetof(struct journal, streams[STREAMS_AT_ONCE]) <= JOURNAL_RESERVED,
               "a new recording has these pages");

struct stored_class {
  uint32_t size; /* With the description, its NUL, and padding to 8 bytes. */
  uint32_t id;
  uint8_t channel, has_missing, places, is_held;
  char description[];
};
