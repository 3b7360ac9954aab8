/* A buffer file as one process has it mapped: its owner, or a drain outside it. */
#pragma once

#include "common/format/files.h"
#include "libctftrace/ring/layout.h"

enum backing {
  BACKING_FILE,    /* In the recording's folder. */
  BACKING_SYSV,    /* Needs no path, no descriptor and no file size. */
  BACKING_PRIVATE, /* Dies with the process. */
};

/* A mapping of part of the file, which can grow without a descriptor. */
struct area {
  unsigned char *bytes;
  size_t size;
};

struct buffer {
  struct buffer_header *header;
  struct geometry geometry; /* Checked; the copy in the header is not to be trusted again. */
  enum backing backing;
  int segment;          /* The id of a System V segment. */
  unsigned char *whole; /* Only outside the owner: a segment's one attachment. */

  struct area catalog_read, catalog_write;
  uint64_t activities_reserved, head_reserved, catalog_reserved;
  struct budget *budget; /* Only in the owner. */

  struct area *rings;
  uint32_t rings_mapped;
  uint64_t ring_space;   /* The address space that they take. */
  uint32_t remapping;    /* While it is not 0, an address here may be out of date. */
  struct area next_ring; /* The first page of the ring after those. */
};

static inline struct ctftrace_slot *buffer_slots(const struct buffer_header *header) {
  return (struct ctftrace_slot *)((char *)header + HEADER_SIZE);
}

/* The owner's side. */

struct buffer_order {
  void *head; /* The buffer's head is to lie over the HEAD_SIZE bytes here. */
  enum backing backing;
  const char *path; /* Of a file. */
  uint64_t directory_id, ring_size;
  uint32_t packet_limit;
  struct budget *budget;
};
/* The caller fills in the header and then calls buffer_publish(). */
int buffer_create(struct buffer *buffer, const struct buffer_order *order);
void buffer_publish(struct buffer *buffer);

/* Without the first kind a process, a thread or a class has no events at all. So the second, for
 * longer rings and for stacks, leaves it a quarter of the budget. */
enum need { NEED_ESSENTIAL, NEED_GROWTH };
/* Gives memory to mapped pages, where the budget allows. */
bool buffer_reserve(struct buffer_header *header, struct budget *budget, void *bytes, size_t size,
                    enum need need);
bool buffer_reserve_slots(struct buffer *buffer, uint32_t count);
/* Maps one more ring, perhaps short where address space is; NULL if that cannot be. */
struct area *buffer_map_ring(struct buffer *buffer);

/* Both sides. */

/* Maps one of the tables that follow the head, at `at` unless that is NULL. The caller unmaps it,
 * unless the buffer has a `whole`. */
enum buffer_table { TABLE_OF_CELLS, TABLE_OF_HOLDINGS, BUFFER_TABLES };
void *buffer_map_table(const struct buffer *buffer, enum buffer_table table, void *at);
bool area_grow(struct area *area, size_t size, uint32_t *remapping);
/* Unmaps all but the head, and with `and_rings` false, the rings. */
void buffer_unmap(struct buffer *buffer, bool and_rings);
/* The rings that are ready, which a drain outside maps here. */
uint32_t buffer_ring_count(struct buffer *buffer);

/* From outside. -EAGAIN: its owner is still making it, or died doing so. -EPROTONOSUPPORT: another
 * version. -EBADMSG: damaged. */

/* The descriptor stays the caller's, and may be closed at once. */
int buffer_open_file(struct buffer *buffer, int fd);
int buffer_open_segment(struct buffer *buffer, int segment);
void buffer_close(struct buffer *buffer);

/* Visits the segments that record into a directory; with `directory_id` 0, all of them. */
void segments_find(uint64_t directory_id, void (*visit)(int segment, uint32_t user, void *context),
                   void *context);
void segment_remove(int segment);

bool file_owner_lives(int fd);
/* For a segment that the caller has open. Any other attachment counts as life. */
bool segment_owner_lives(int segment);

/* Names the directory itself, so that one made later under the same path is another. */
uint64_t directory_id(const char *path);

/* Shared by buffer_create.c and buffer_open.c. */
int segment_key(uint64_t directory_id, unsigned variant);
void *segment_attach(int segment);
bool buffer_map_parts(struct buffer *buffer, int fd, unsigned char *whole, void *head);
