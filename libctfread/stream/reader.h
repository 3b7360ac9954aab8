/* What a reader consists of: traces, their files, and the streams that these make up. */
#pragma once

#include <sys/stat.h>

#include "libctfread/decode/decoder.h"
#include "libctfread/model/names.h"
#include "libctfread/stream/time_scale.h"

/* A growing array of pointers. */
struct list {
  void **items;
  size_t count, capacity;
};

struct ctfread_trace {
  const char *path;
  size_t index, process;
  const struct model *model; /* NULL while the metadata is unusable. */
  const struct env_entry *env;
  struct stat metadata;  /* As it was when last read. */
  size_t whole_metadata; /* If that is cut off: the bytes of it that the model is from. */
  bool unfinished;       /* It has the marker file of a recording... */
  bool live;             /* ...and a drain holds its lock. */
  bool cut_off;          /* It has the mark of one whose end never came. */
  bool settled;          /* Nothing more will be added to it. */
  bool has_other_uuid;   /* All its packets have this one, and not that of its metadata: */
  uint8_t other_uuid[16];
  int64_t pid;
  const void *recording; /* From version 2: the same in all traces of one; else NULL. */
  bool is_snapshot;
  uint64_t snapshot; /* Up to version 1: its number, since its streams go on in the next. */
  struct correction *correction; /* May be NULL. */
  struct list files;
  bool is_earlier; /* It is not of the newest run in its folder. */
  bool is_merged;
  struct list parts;           /* See processes.h. */
  struct ctfread_trace *whole; /* Of a part. */
  struct image *image;         /* Of a recording's part. Its entries come before the whole's. */
};

struct stream_file {
  const char *path;
  struct ctfread_trace *trace;
  uint64_t size;
  uint64_t scouted; /* So many of its bytes have been searched for descriptions of processes. */
  bool placed;      /* It is part of a stream, or known to be none. */
  bool is_link;     /* It is read under its name in another snapshot. */
  bool is_copy;     /* Another file of its trace holds all of it. */
  bool is_private;  /* It holds the PRIVATE_STREAM. */
  bool is_stray, has_first;
  struct packet first; /* Its first packet, without `header` and `context`. */
};

/* Files that follow each other in time: one stream's rotated files, or its snapshots. */
struct stream {
  size_t index;
  struct list files;
  struct cursor *cursor;
};

/* Room for the values of a frame. */
struct frame_store {
  struct ctfread_value *values;
  size_t capacity;
  struct pool pool;
};

struct heap_entry {
  int64_t time_ns;
  struct cursor *cursor;
};

struct notice;

struct ctfread {
  unsigned flags;
  const char *path;
  void *key;
  size_t key_size;
  void *expand_cache;
  struct pool pool;
  struct names names;
  bool out_of_memory, told_of_memory;

  struct list traces, models, classes, streams, corrections, ledgers;
  unsigned looks; /* How often it has looked for files. */
  uint64_t waited_ns;
  size_t earlier_runs;
  size_t open_files;
  size_t window_size; /* How much a stream reads at once. */
  uint64_t total_bytes;
  int64_t begin_ns, end_ns;
  struct frame_store event; /* One event is decoded whole at a time. */

  struct heap_entry *heap; /* The streams that have an item, by its time. */
  size_t heap_count, heap_capacity;
  size_t next_stream; /* The first that has not joined the heap. */
  bool is_surveying;
  bool top_given; /* The caller has the item of heap[0]. */

  struct notice *notices, **notices_end;
  struct ctfread_item notice_item;
};

/* Where memory runs out these set reader->out_of_memory, which ends all reading. */

void *reader_take(struct ctfread *reader, size_t size);
/* A text that lasts as long as the reader; "" if memory ran out. */
const char *reader_text(struct ctfread *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool list_add(struct ctfread *reader, struct list *list, const void *item);
bool reader_name(struct ctfread *reader, const void *owner, const char *name, const void *value);
bool store_reserve(struct ctfread *reader, struct frame_store *store, size_t slots);
void store_free(struct frame_store *store);

/* Queues a CTFREAD_DAMAGE or CTFREAD_WARNING item, unless the same was queued before. */
void reader_notice(struct ctfread *reader, enum ctfread_item_kind kind,
                   const struct ctfread_trace *trace, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
const struct ctfread_item *take_notice(struct ctfread *reader);

/* Whether a file's end may be cut off only because it is being written. */
static inline bool may_grow(const struct ctfread *reader, const struct ctfread_trace *trace) {
  return trace->live || ((reader->flags & CTFREAD_FOLLOW) && !trace->model->ours);
}
