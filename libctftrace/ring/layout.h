/* The buffer file: all that a drain needs, in offsets and fixed-width fields, so that another
 * process, of another word size or a later version, can finish the trace.
 *
 *   header | slots | catalog | ring 0 | ring 1 | ...
 *
 * The file is sized once and is sparse. Space is reserved as it comes into use. */
#pragma once

#include <stdint.h>

#include <ctftrace/inline.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/ids.h"
#include "libctftrace/ring/settings.h"

#define BUFFER_MAGIC 0x3146554246544321ULL
#define BUFFER_VERSION 1

enum {
  LAYOUT_ALIGN = 65536, /* The largest page size. */
  HEADER_SIZE = 65536,
  SLOT_LIMIT = 131072,
  /* The header and the slots are mapped together, at an address that never changes. */
  HEAD_SIZE = HEADER_SIZE + SLOT_LIMIT * sizeof(struct ctftrace_slot),
  BLOCK_MAX = 256 * 1024,
  RING_LIMIT = 8192,
};

/* An event class belongs to one channel, and a thread has a ring for each channel that it uses. */
enum {
  CHANNEL_KEEP = 1,    /* CTFTRACE_KEEP */
  CHANNEL_ALIGNED = 2, /* Each event starts on 8 bytes, so a packet can start at any of them. */
  CHANNEL_COUNT = 4,
};

/* A channel with more ids than this goes on under the type 2 header. */
enum { COMPACT_IDS = 30 };

struct geometry {
  uint64_t catalog_offset, catalog_size;
  uint64_t rings_offset, ring_stride;
  uint32_t ring_limit;
  uint32_t data_offset; /* From the start of a ring. */
  uint32_t block_size, block_count;
  uint32_t packet_slots, unused;
};

/* Wakes a drain. */
struct wakeup {
  uint32_t posted, sleeping;
};

/* How far a stream has been written. */
struct stream_cursor {
  uint64_t packet;         /* In the ring; for the state stream, an offset in the catalog. */
  uint32_t offset, events; /* How much of that packet. */
  uint64_t time, sequence, file_size;
  uint64_t discarded;    /* The ring's count, as the last packet gave it. */
  uint64_t discard_base; /* That count when this stream began. */
  uint64_t events_total;
  uint32_t part;
  uint8_t large;    /* Header type 2. */
  uint8_t switched; /* A stream of type 1 came before. */
  uint8_t begun, unused;
};

/* One store switches copies, so a drain that is killed leaves a cursor that matches the file. */
struct saved_cursor {
  uint32_t current, unused;
  struct stream_cursor copy[2];
};

enum ending { ENDING_NONE, ENDING_EXIT, ENDING_CRASH };

enum { NAME_SIZE = 128, CAUSE_SIZE = 256 };

struct process_info {
  uint32_t pid, ppid;
  uint32_t forked, unused;
  uint8_t id[16];
  char name[NAME_SIZE], hostname[72], command[4096], cwd[2048];
};

struct buffer_header {
  uint64_t magic;             /* Stored last. */
  uint32_t version, external; /* `external`: `ctftrace record` drains it. */
  struct geometry geometry;
  uint64_t directory_id;
  uint64_t token;          /* The recording's secret. */
  char recording_name[64]; /* Its page in shared memory, where it has one. */
  struct trace_clock clock;

  /* From the process. */
  uint64_t catalog_used;
  uint64_t discarded; /* Events that had no ring. */
  uint64_t reserved;  /* Bytes of shared memory. */
  uint32_t slot_count, ring_count;
  uint32_t class_count[CHANNEL_COUNT];
  uint32_t ending; /* enum ending */
  uint32_t silent; /* A sandbox keeps it from posting the wakeup. */

  /* Requests, each a counter that the drain answers with the value that it served. */
  struct wakeup wakeup;
  uint32_t flush_requested, flush_done;
  uint32_t snapshot_requested, snapshot_copied, snapshot_done;
  int32_t request_error;
  uint64_t rules_locked_ns;
  uint32_t rules_generation, last_snapshot;
  char cause[CAUSE_SIZE], ending_cause[CAUSE_SIZE];

  /* From the drain. */
  int32_t drain_error; /* While it is not 0, waiting for room is pointless. */
  uint32_t finished;
  uint32_t snapshots, folder_made;
  uint64_t bytes_written;
  uint64_t frequency;       /* The latest estimate. */
  struct clock_pair latest; /* For a recovery on another boot. */
  uint8_t trace_uuid[16];
  char folder[NAME_SIZE + 64];
  struct saved_cursor state;

  char rules[2][RULES_MAX_TEXT]; /* The one in force is `rules_generation & 1`. */
  struct process_info process;
  struct settings settings;
};

/* The catalog is a log of records, each starting on 8 bytes. */
enum record_kind {
  RECORD_DESCRIPTION = 1, /* The text of an event class, with its NUL. */
  RECORD_CLASS,           /* A struct class_record. */
  RECORD_NOTE,            /* A whole event of the state stream. */
};

struct record_head {
  uint32_t size; /* Of what follows. */
  uint32_t kind;
};

struct class_record {
  uint64_t description; /* The offset of that record. */
  uint32_t id;
  uint8_t channel, has_missing, has_stack, unused;
};

/* A run of events from one thread. The first four fields are set when it closes. */
struct ring_packet {
  uint32_t size, events;
  uint64_t time_end;
  uint64_t discarded; /* The ring's count; also set when it opens. */
  uint64_t time_begin;
  uint64_t events_before; /* In all earlier packets. */
  uint32_t begin;         /* In the ring's data. */
  uint32_t tid, cpu, large;
  char thread_name[16];
};

/* The bit of the commit word that picks `base`. */
#define WORD_BASE_BIT ((uint64_t)1 << (CTFTRACE_WORD_TICKS_SHIFT - 1))

/* One writer, one drain. The data is cut into blocks, and a packet lies within one, or is one
 * large event over several. writer.c explains the ordering. */
struct ring {
  uint64_t commit;  /* Of the open packet; see ctftrace/inline.h. */
  uint64_t base[2]; /* What the ticks in `commit` count from. */
  uint64_t rebases;
  uint64_t turn;   /* Twice the closed packets, plus 1 while the next is open. */
  uint64_t oldest; /* Packets before this one may have been overwritten. */
  uint64_t discarded;
  uint64_t first_large; /* The number of the first packet with type 2 headers. */
  uint32_t channel;
  uint32_t reserved; /* Bytes of data that have memory. */
  uint8_t apart[56];

  /* The drain's side, on a cache line of its own. */
  uint64_t tail;     /* Packets that are done with. */
  uint32_t progress; /* Changes with `tail`: a futex. */
  uint32_t waiting;
  struct saved_cursor cursor;
  struct ring_packet packets[]; /* Packet n is at n % packet_slots. */
};

_Static_assert(sizeof(struct buffer_header) == 22080 && sizeof(struct ring) == 296 &&
                   sizeof(struct ring_packet) == 72,
               "a change of layout needs a new BUFFER_VERSION, and a way to read the old one");

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELAXED)
#define STORE_RELEASE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define ADD(field, value) __atomic_add_fetch(&(field), (value), __ATOMIC_SEQ_CST)
#define FULL_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

static inline uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static inline uint32_t word_bytes(uint64_t word) {
  return word & ((1U << CTFTRACE_WORD_EVENTS_SHIFT) - 1);
}

static inline uint32_t word_events(uint64_t word) {
  return (uint16_t)(word >> CTFTRACE_WORD_EVENTS_SHIFT);
}
