/* The shared files of version 1, which never change. Parts that recovery does not need are gaps. */
#pragma once

#include <stdint.h>

#define V1_BUFFER_MAGIC 0x3146554246544321ULL
#define V1_PAGE_MAGIC 0x3143455246544321ULL

enum { V1_ENDING_NONE, V1_ENDING_EXIT, V1_ENDING_CRASH };
enum { V1_LOCK_OWNER, V1_LOCK_DRAIN }; /* Bytes of a buffer file. */
enum { V1_CHANNEL_ALIGNED = 2, V1_RING_LIMIT = 8192, V1_PACKET_HEAD_SIZE = 104 };

struct v1_pair {
  uint64_t ticks, monotonic_ns, wall_ns;
};

/* How far a stream had been written. */
struct v1_cursor {
  uint64_t packet;         /* In the ring; for the state stream, an offset in the catalog. */
  uint32_t offset, events; /* How much of that packet. */
  uint64_t time, sequence, file_size, discarded, discard_base, events_total;
  uint32_t part;
  uint8_t large, switched, begun, unused;
};

struct v1_saved_cursor {
  uint32_t current, unused;
  struct v1_cursor copy[2];
};

struct v1_header {
  uint64_t magic;
  uint32_t version, external;
  uint64_t catalog_offset, catalog_size, rings_offset, ring_stride;
  uint32_t ring_limit, data_offset, block_size, block_count, packet_slots, gap1;
  uint64_t directory_id, token;
  char page_name[64];
  struct v1_pair origin;
  uint64_t fixed_frequency;
  uint8_t clock_uuid[16];
  uint32_t counts_cycles, gap2;
  uint64_t catalog_used, discarded, reserved;
  uint32_t slot_count, ring_count, class_count[4], ending, gap3[5];
  uint32_t snapshot_requested, snapshot_copied, snapshot_done, gap4[3];
  uint32_t rules_generation, last_snapshot;
  char cause[256], ending_cause[256];
  uint32_t drain_error, finished, snapshots, folder_made;
  uint64_t bytes_written, frequency;
  struct v1_pair latest;
  uint8_t trace_uuid[16];
  char folder[192]; /* The trace, or the last snapshot. */
  struct v1_saved_cursor state;
  char rules[2][2048];
  uint32_t pid, ppid, forked, gap5;
  uint8_t process_id[16];
  char name[128], hostname[72], command[4096], cwd[2048];
  uint32_t gap6[11], packing;
  uint8_t flight, snapshot_on_crash, snapshot_on_exit, context, clock, header_choice, gap7[74];
  char output[2048], gap8[4][2048];
};

struct v1_packet {
  uint32_t size, events;
  uint64_t time_end, discarded, time_begin, events_before;
  uint32_t begin, tid, cpu, large;
  char thread_name[16];
};

/* Its packets follow it. */
struct v1_ring {
  uint64_t commit; /* Ticks since `base` (27 bits) | which base (1) | events (16) | bytes (20). */
  uint64_t base[2], rebases, turn, oldest, discarded, first_large;
  uint32_t channel, reserved;
  uint8_t gap[72];
  struct v1_saved_cursor cursor;
};

/* What the processes of a recording shared. */
struct v1_page {
  uint64_t magic;
  uint32_t gap1[27], untraced, gap2[2];
  uint32_t launcher, gap3[15]; /* The word of a robust mutex, which `record` holds. */
  char untraced_why[256];
};

_Static_assert(sizeof(struct v1_header) == 22080 && sizeof(struct v1_ring) == 296 &&
                   sizeof(struct v1_packet) == 72 && sizeof(struct v1_page) == 448,
               "version 1 had these sizes");

static inline struct v1_cursor v1_cursor_of(const struct v1_saved_cursor *saved) {
  return saved->copy[saved->current & 1];
}
