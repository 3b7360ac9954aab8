/* Finds and removes what the processes of version 1 have in shared memory. */
#pragma once

#include "tools/control/buffers.h"
#include "tools/control/version1_buffer.h"

struct v1_found {
  struct v1_buffer old;
  char path[96]; /* Of a file; for a segment, its name. */
  uint32_t user;
  int error;  /* Why it cannot be read, or 0. */
  bool lives; /* Its process does, or the `record` that will finish it. */
};

/* Those that record into a directory; with `directory_id` 0, all. */
void version1_find(uint64_t directory_id, void (*visit)(struct v1_found *found, void *context),
                   void *context);
/* The same, as buffers that have totals and no events. */
void version1_visit(uint64_t directory_id, buffer_visitor *visit, void *context);

/* Keeps other drains away until the visit ends. False where one is at work. */
bool version1_claim(const struct v1_found *found);
void version1_remove(const struct v1_found *found);
/* The shared pages of recordings that have ended. `output` is their directory, or NULL. */
void version1_remove_pages(uint64_t directory_id, const char *output);

/* As buffer_open_file(), for a file of version 1. */
int version1_open_image(struct buffer *buffer, int fd);
