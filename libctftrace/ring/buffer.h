/* A buffer file as one process has it mapped: its owner, or a drain outside it. */
#pragma once

#include "common/format/files.h"
#include "libctftrace/ring/layout.h"

enum backing {
  BACKING_FILE,    /* In SHARED_MEMORY_DIR. */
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
  int file_error; /* Why it is not a file. */
  char name[64];
  int segment;          /* The id of a System V segment. */
  int fd;               /* Only outside the owner. */
  unsigned char *whole; /* Only outside the owner: a segment's one attachment. */

  struct area catalog_read, catalog_write;
  uint64_t head_reserved, catalog_reserved;
  uint64_t budget; /* Rings stop growing once this much is reserved. */

  struct area *rings;
  uint32_t rings_mapped;
  uint32_t remapping;    /* While it is not 0, an address here may be out of date. */
  struct area next_ring; /* The first page of the ring after those. */
};

static inline struct ctftrace_slot *buffer_slots(const struct buffer_header *header) {
  return (struct ctftrace_slot *)((char *)header + HEADER_SIZE);
}

/* The owner's side. */

/* Makes a buffer whose head lies over the HEAD_SIZE bytes at `head`. The caller fills in the
 * header and then calls buffer_publish(). */
int buffer_create(struct buffer *buffer, void *head, const struct settings *settings,
                  uint64_t directory_id, bool may_be_file, bool may_be_private);
void buffer_publish(struct buffer *buffer);
/* Gives memory to mapped pages, so that touching them cannot end in SIGBUS. */
bool buffer_reserve(struct buffer_header *header, void *bytes, size_t size);
bool buffer_reserve_slots(struct buffer *buffer, uint32_t count);
/* Maps one more ring, perhaps short where address space is; NULL if that cannot be. */
struct area *buffer_map_ring(struct buffer *buffer);

/* Both sides. */

bool area_grow(struct buffer *buffer, struct area *area, size_t size);
/* Unmaps all but the head, and with `and_rings` false, the rings. */
void buffer_unmap(struct buffer *buffer, bool and_rings);
/* Removes the name; `shared_dir` is SHARED_MEMORY_DIR, opened earlier, or negative. */
void buffer_remove(const struct buffer *buffer, int shared_dir);
/* The rings that are ready, which a drain outside maps here. */
uint32_t buffer_ring_count(struct buffer *buffer);

/* From outside. */

/* Where a buffer is: a name in SHARED_MEMORY_DIR, or else a System V segment. */
struct buffer_address {
  const char *name;
  int segment;
};

/* Visits the buffers that record into a directory; with `directory_id` 0, all of them. */
void buffers_find(uint64_t directory_id, void (*visit)(struct buffer_address, void *context),
                  void *context);

/* -EAGAIN: its owner is still making it. -ESTALE: it died doing so, and the file is removed.
 * -EPROTONOSUPPORT: a later version. -EBADMSG: damaged. */
int buffer_open(struct buffer *buffer, struct buffer_address address, bool only_own);
/* The same for a file anywhere; takes over `fd`. */
int buffer_open_fd(struct buffer *buffer, int fd);
void buffer_close(struct buffer *buffer);
bool buffer_owner_lives(const struct buffer *buffer);
/* Takes the right to drain it, until buffer_close(); false if another has it. */
bool buffer_claim(const struct buffer *buffer);

/* Names the directory itself, so that one made later under the same path is another. */
uint64_t directory_id(const char *path);

/* Shared by buffer_create.c and buffer_open.c. */
enum { LOCK_OWNER, LOCK_DRAIN };
int lock_byte(int fd, int command, int byte);
int segment_key(uint64_t directory_id, unsigned variant);
void *segment_attach(int segment);
bool buffer_map_parts(struct buffer *buffer, int fd, unsigned char *whole, void *head);
