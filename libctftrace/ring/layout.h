/* The buffer file: all that a drain needs, in offsets and fixed-width fields, so that another
 * process, of another word size or a later version, can finish the trace.
 *
 *   header | activities | slots | cells | holdings | catalog | ring 0 | ring 1 | ...
 *
 * The file is sized once and is sparse. Space is reserved as it comes into use. */
#pragma once

#include <stdint.h>

#include <ctftrace/inline.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/ids.h"
#include "common/format/usage.h"
#include "libctftrace/ring/activity.h"
#include "libctftrace/ring/settings.h"

#define BUFFER_MAGIC 0x3146554246544321ULL

enum {
  LAYOUT_ALIGN = 65536,                                           /* The largest page size. */
  HEADER_SIZE = 65536 + ACTIVITY_LIMIT * sizeof(struct activity), /* With the activities. */
  SLOT_LIMIT = 131072,
  /* The header and the slots are mapped together, at an address that never changes. */
  HEAD_SIZE = HEADER_SIZE + SLOT_LIMIT * sizeof(struct ctftrace_slot),
  BLOCK_MAX = 256 * 1024,
  RING_LIMIT = 10240, /* Each takes two of the 65,530 mappings that a process usually may have. */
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
  uint32_t packet_slots;
  uint32_t cells_size; /* Of the cells, and of the holdings too. */
};

/* The shared memory that the buffers of a recording have, and may have. */
struct budget {
  uint64_t used, limit;
};

/* How much of a ring is in the trace. */
struct cursor {
  uint64_t packet;         /* In the ring; for notes, an offset in the catalog. */
  uint32_t offset, events; /* How much of that packet. */
  uint64_t time;           /* Of the last of those events. */
  uint64_t events_total, discarded;
  uint64_t first_packet; /* In flight mode: where the last snapshot begins. */
  uint32_t generation;   /* Of the trace that all this is about. */
  uint32_t stream;       /* The one that it wrote to last. */
};

/* The other copy is stored before a packet is written, and counts once its stream has made that
 * many commits. So a drain that is killed leaves a cursor that matches the files. */
struct saved_cursor {
  uint64_t state; /* The commits to wait for, or 0, times 2; plus the copy in force. */
  struct cursor copy[2];
};

enum ending { ENDING_NONE, ENDING_EXIT, ENDING_EXEC, ENDING_CRASH };

enum { NAME_SIZE = 128, FOLDER_SIZE = NAME_SIZE + 64, CAUSE_SIZE = 256 };

struct process_info {
  uint32_t pid, ppid;
  uint32_t forked;
  uint32_t is_preloaded;     /* It announces every ending but a kill. */
  uint32_t parent, previous; /* ENV_PARENT and ENV_PREVIOUS */
  uint64_t start_time;
  uint8_t id[16];
  char name[NAME_SIZE], hostname[72], command[4096], cwd[2048];
};

/* The table of descriptors has a cell for each time that a number had a name. The first few lie in
 * the header, so that a short process maps no more. The owner makes a cell CELL_BUSY while it
 * writes there; one that holds the rest of a long name stays so. */
enum cell_use { CELL_FREE, CELL_BUSY, CELL_OPEN, CELL_CLOSED };
enum { HEADER_CELLS = 12 };

struct descriptor_cell {
  uint32_t state; /* Four times the count of its changes, plus its use. */
  uint32_t next;  /* The index of the cell in which `name` goes on, plus 1; or 0. */
  uint64_t since, until;
  int32_t fd;
  uint32_t closed_by; /* A thread's id. */
  uint8_t kind;       /* enum descriptor_kind */
  char name[95];
};

static inline enum cell_use cell_use(uint32_t state) {
  return state % 4;
}

static inline uint32_t cell_next_state(uint32_t state, enum cell_use use) {
  return state / 4 * 4 + 4 + use;
}

/* A live sample of the heap, or an anonymous mapping. The owner changes it under its process lock.
 */
enum holding_use { HOLDING_UNUSED = HOLDING_KINDS, HOLDING_USES = 4 };

struct holding {
  uint64_t address, size, since;
  uint32_t stack;
  uint32_t
      state; /* HOLDING_USES times the count of its changes, plus its kind or HOLDING_UNUSED. */
};

struct buffer_header {
  uint64_t magic;           /* Stored last. */
  uint32_t version, serial; /* `serial`: its number in the recording, from 1. */
  struct geometry geometry;
  uint64_t directory_id;
  uint64_t token; /* The recording's secret. */

  /* What it takes to read the rings where the recording is gone, as in a core dump. */
  struct trace_clock clock;
  uint64_t frequency;       /* The drain's latest estimate. */
  struct clock_pair latest; /* Its latest reading. */
  uint32_t packing;
  uint8_t flight, context, header_choice, is_alone; /* `is_alone`: no recording has it. */

  /* From the process. */
  uint64_t catalog_used;
  uint64_t discarded; /* Events that had no ring. */
  uint64_t reserved;  /* Bytes of shared memory. */
  uint64_t end_time;
  uint32_t slot_count, ring_count;
  uint32_t class_records;
  uint32_t id_limits[CHANNEL_COUNT]; /* Above all ids that it uses. */
  uint32_t ending;                   /* enum ending */
  uint32_t is_done;                  /* It may still run, but is to be taken for dead. */
  uint32_t silent;                   /* A sandbox keeps it from posting the wakeup. */
  uint32_t keeps_memory;             /* A sandbox may keep it from asking for more. */

  /* Requests, each a counter that the drain answers with the value that it served. */
  uint32_t flush_requested, flush_done;
  uint32_t snapshot_requested, snapshot_copied, snapshot_done;
  int32_t request_error;
  uint32_t rules_generation;
  uint64_t rules_locked_ns;
  char cause[CAUSE_SIZE], ending_cause[CAUSE_SIZE];

  /* From the drain. */
  uint16_t has_ended;  /* The drain has seen that, and completed `ending_cause`. */
  uint16_t is_counted; /* In the journal's totals. */
  uint32_t finished;
  uint64_t bytes_written;
  uint64_t catalog_read; /* The journal has the classes up to here. */
  char snapshot[FOLDER_SIZE];
  struct saved_cursor notes, life;

  /* Of open calls, and of how the process ended. */
  uint32_t activity_count, threads_unseen; /* The second had no room for an activity. */
  uint32_t has_had_cycle;                  /* A thread has found that it may wait for itself. */
  uint32_t looks;                          /* By the drain, while the process lived. */
  uint8_t end_signal, has_exit_code, exit_code, is_left_running, unused[4];
  uint64_t look_time; /* Of the last of those looks. */
  struct saved_cursor calls;

  /* See session/cpu_request.h. The process answers with the last two. */
  uint16_t cpu_asked, cpu_served;
  uint32_t cpu_obstacle;

  /* From the process, at its start and with `ending`; see state/own_usage.h. */
  struct thread_usage first_thread, last_thread;
  struct resources last_usage;
  struct saved_cursor usage;

  struct process_info process;
  char rules[2][RULES_MAX_TEXT]; /* The one in force is `rules_generation & 1`. */
  char output[SETTINGS_MAX_PATH];

  uint32_t cell_count;       /* After those here. */
  uint16_t uses_descriptors; /* An event that may name one has been on. */
  uint16_t has_left_out;     /* Its rules have not always been `*`, or its parent had gaps. */
  uint64_t cells_read;       /* From the drain: the trace has those that were closed before. */
  struct saved_cursor descriptors;
  struct descriptor_cell cells[HEADER_CELLS];

  uint32_t holding_count;                /* Those that have ever been used. */
  uint32_t holdings_lost[HOLDING_KINDS]; /* They found no room. */
  uint32_t listings;                     /* From the drain: the copies that it has made of them. */
  struct saved_cursor holdings;
};

enum { ACTIVITIES_OFFSET = (sizeof(struct buffer_header) + 127) / 128 * 128 };

static inline struct activity *buffer_activities(const struct buffer_header *header) {
  return (struct activity *)((char *)header + ACTIVITIES_OFFSET);
}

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
  uint8_t channel, has_missing, places, is_held; /* `places` is an enum places. */
};

/* A run of events from one thread. The first four fields are set when it closes. */
struct ring_packet {
  uint32_t size, events;
  uint64_t time_end;
  uint64_t discarded; /* The ring's count; also set when it opens. */
  uint64_t time_begin;
  uint64_t events_before; /* In all earlier packets. */
  uint32_t begin;         /* In the ring's data. */
  uint32_t tid, cpu;
  uint16_t large;
  uint16_t dropped_within; /* Events were dropped while it was open. */
  char thread_name[16];
};

/* The bit of the commit word that picks `base`. */
#define WORD_BASE_BIT ((uint64_t)1 << (CTFTRACE_WORD_TICKS_SHIFT - 1))

/* Who may change which of a ring's blocks have memory. The drain takes it from TRIM_NONE to give
 * an idle ring's blocks back, and the writer takes it to open or extend a packet. */
enum trim { TRIM_NONE, TRIM_WRITER, TRIM_DRAIN, TRIM_DONE };

/* One writer, one drain. The data is cut into blocks, and a packet lies within one, or is one
 * large event over several. writer.c explains the ordering. */
struct ring {
  uint64_t commit;  /* Of the open packet; see ctftrace/inline.h. */
  uint64_t base[2]; /* What the ticks in `commit` count from. */
  uint64_t rebases;
  uint64_t turn;   /* Twice the closed packets, plus 1 while the next is open. */
  uint64_t oldest; /* Packets before this one may have been overwritten. */
  uint64_t discarded;
  uint64_t waited_ns; /* For the drain. */
  uint32_t channel;
  uint32_t extent;   /* The most bytes of data that have had memory. */
  uint32_t reserved; /* Those that count against the budget now. */
  uint32_t trim;     /* enum trim */
  uint32_t capacity, block_size;
  uint8_t apart[40];

  /* The drain's side, on a cache line of its own. */
  uint64_t tail;     /* Packets that are done with. */
  uint32_t progress; /* Changes with `tail`: a futex. */
  uint32_t waiting;
  uint64_t seen_commit; /* At the last flush. */
  struct saved_cursor cursor;
  struct ring_packet packets[]; /* Packet n is at n % packet_slots. */
};

_Static_assert(sizeof(struct buffer_header) == 16040 && sizeof(struct ring) == 272 &&
                   sizeof(struct ring_packet) == 72,
               "a change of layout needs a new FORMAT_VERSION, and a way to read the old one");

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
