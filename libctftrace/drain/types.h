/* What a drain keeps between calls. */
#pragma once

#include "libctftrace/drain/sink.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/session/recording.h"

/* The cause of a snapshot where nobody saw how the process ended. */
#define DIED_UNSEEN "the process was killed, or ended without exit()"

/* A trace's folder, or a snapshot's. */
struct folder {
  int fd, unfinished_fd;
  char name[NAME_SIZE + 64];
  uint8_t uuid[16];
  uint32_t snapshot; /* Its number, or 0. */
  char cause[CAUSE_SIZE];
  /* What the metadata on disk covers. */
  uint64_t classes, frequency;
  bool outdated; /* In some other way. */
  bool frozen;   /* There is no room to write it again. */
};

struct drain {
  /* From the driver. */
  struct buffer *buffer;
  const char *output;          /* The directory. */
  struct recording *recording; /* NULL in a recovery. */
  struct sink *sink;
  bool keeps_files; /* Stream files stay open, and so outlast a drop of privileges. */

  struct buffer_header *header;
  struct trace_clock clock;
  uint64_t max_size;
  bool flight;
  int output_fd, shared_fd;
  int *stream_fds; /* Each + 1: the state stream's, then the rings'. */
  struct folder folder;
  struct text scratch, packed;
  uint64_t next_flush_ns, unpruned;
  uint32_t snapshot_ticket; /* The request that is being served. */
  int error;
  bool complained, damaged;
  uint64_t unwritten; /* After a finish that failed: events that are still in the buffer. */
  uint64_t snapshot_events;
};
