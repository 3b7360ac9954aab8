/* What one driver of the drain has open and mapped. It is all a cache of the shared files. */
#pragma once

#include <errno.h>

#include "common/format/ids.h"
#include "libctftrace/drain/journal.h"
#include "libctftrace/drain/sink.h"
#include "libctftrace/ring/waits.h"
#include "libctftrace/session/recording.h"

/* The cause of an ending that nobody saw. */
#define DIED_UNSEEN "the process was killed, or ended without exit()"

/* The calls that a process was in at one time, until calls.c has written them. */
struct look {
  size_t size;
  uint64_t number, frequency;
  uint64_t calls_time, status_time;
  uint32_t count;
  struct wait waits[];
};

/* What usage.c has read of a process, and the last time of its threads. */
enum { READINGS_KEPT = 72 };
struct readings {
  struct text threads; /* Of struct thread_usage. */
  size_t count;
  struct resources process[READINGS_KEPT];
};

/* A copy of a member's holdings. The `state` of each is its kind. */
struct listing {
  size_t size; /* Of its pages. */
  uint64_t time;
  uint32_t number, count, lost[HOLDING_KINDS];
  struct holding holdings[];
};

/* What a driver that works aside has in place of the drain's marks in a buffer. */
struct own_marks {
  uint64_t catalog_read;
  /* The RING_OF_ numbers, and then the rings. */
  struct saved_cursor cursors[UINT16_MAX + 1 - RING_OF_DESCRIPTORS + RING_LIMIT];
};

/* One process image of the recording. */
struct member {
  uint32_t serial, pid;
  int segment;           /* Or -1, for a file. */
  struct buffer *buffer; /* NULL while it is not mapped. */
  struct buffer mapping;
  uint32_t pins;    /* Batches and workers that are using its rings. */
  uint32_t batched; /* The batches among those. */
  uint32_t ring_count, rounds_unborn;
  uint32_t classes_described; /* Its `class_records`, as far as the metadata covers them. */
  uint32_t flush_ticket;
  uint64_t memory;
  uint64_t space_kept;     /* The address space of its mapping, when it last rested. */
  uint8_t *ring_is_queued; /* For the workers; a byte for each ring. */
  bool is_wanted, is_dying, has_ended, is_gone;
  bool is_behind;              /* The visit under way has left something unwritten. */
  bool is_whole;               /* It has ended, and all of it is in the trace. */
  bool is_damaged, is_foreign; /* `is_foreign`: its ids mean other classes. */
  bool is_pooled;
  bool may_deadlock; /* It had a cycle of waits that was too young to tell. */
  struct look *look;
  struct listing *listing;
  struct readings *readings;
  struct own_marks *marks;
  uint64_t usage_due_ns;
  struct member *next; /* Among those that wait for a batch, or are free. */
};

/* Threads that write full packets, so that one slow stream or codec holds up no other. */
struct drain_pool {
  void (*add)(struct drain_pool *pool, struct member *member);
  void (*remove)(struct drain_pool *pool, struct member *member);
  /* Has a worker call drain_work(). */
  void (*submit)(struct drain_pool *pool, struct member *member, uint32_t ring);
};

enum { FILES_KEPT = 64, STREAM_CLASSES = STATE_STREAM + 1 };

struct drain {
  /* From the driver; all but the first are optional. */
  struct recording *recording;
  const char *output; /* In place of the recording's directory. */
  struct buffer *own; /* The driver's own, which needs no second mapping. */
  struct sink *sink;
  struct drain_pool *pool;
  bool is_guest;      /* It runs in a traced program, and keeps few files and mappings. */
  bool is_late;       /* The events are long past, so the clock of today says nothing about them. */
  bool can_hand_over; /* So an error that another process might not meet is not announced. */
  bool is_aside;      /* It has a copy of the journal, and only calls snapshot_write_aside(). */
  /* The wait status of a process that could not say how it ended, or -1. */
  int (*status_of)(struct drain *drain, uint32_t pid);
  void (*on_end)(struct drain *drain, struct buffer *buffer);

  struct journal *journal;
  struct page *page;
  struct settings settings;
  struct trace_clock clock; /* Only the parts that never change. */
  uint64_t identity, journal_size;
  bool is_attendant, is_finishing, is_removed, is_renewing;
  bool is_unlinked, has_lost_member; /* See members_are_unlinked(). */
  bool is_crowded;                   /* Some piece found no stream, so a round is due. */
  const char *interruption;
  int journal_fd, output_fd, folder_fd, unfinished_fd;
  int work_fd; /* Carries LOCK_WORK, where `journal_fd` cannot. */
  int stream_fds[FILES_KEPT];
  uint32_t files_kept;
  int error;
  uint32_t lock; /* Between the workers and the driver: the streams, and the disk's allowance. */
  uint32_t jobs;
  uint64_t disk_allowance;
  uint64_t disk_promised; /* To writes under way, which the file system does not show yet. */

  struct text members; /* Pointers, by serial. */
  struct text blocks;  /* Pointers to the pages that hold them. */
  struct member *free_members, *waiting;
  uint32_t live_count, mapped_count, published_seen;
  uint64_t space_kept, ring_total, next_listing_ns;
  uint64_t copy_began; /* When the latest snapshot began to copy the rings. */

  struct area class_log;
  uint64_t classes_indexed;
  struct text class_index[CHANNEL_COUNT]; /* For each id, 1 + its offset in the log. */
  struct text batches[STREAM_CLASSES];    /* Of struct feed. */
  struct text out, notes;
};

static inline bool drain_sends(const struct drain *drain) {
  return drain->sink && drain->sink->send;
}

static inline bool drain_hands_over(const struct drain *drain, int error) {
  return error && drain->can_hand_over && !drain->is_unlinked && error != -ENOSPC &&
         error != -EDQUOT;
}

static inline struct sink_trace sink_trace_of(const struct drain *drain) {
  const struct trace *trace = &drain->journal->trace;
  return (struct sink_trace){trace->uuid, trace->name, trace->snapshot};
}

static inline size_t member_count(const struct drain *drain) {
  return drain->members.length / sizeof(struct member *);
}

static inline struct member *member_at(const struct drain *drain, size_t index) {
  return ((struct member **)drain->members.bytes)[index];
}
