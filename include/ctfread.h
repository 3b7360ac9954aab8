/* libctfread: reads CTF 1.6, 1.8 and 2 traces of any producer, merged by time.
 *
 *   struct ctfread *reader = ctfread_open("trace", NULL);
 *   const struct ctfread_item *item;
 *   while ((item = ctfread_next(reader)))
 *     if (item->kind == CTFREAD_EVENT)
 *       puts(item->name);
 *   ctfread_close(reader);
 *
 * Whatever goes wrong, from a missing folder to one bad packet, comes as a CTFREAD_DAMAGE item, and
 * reading goes on with what is left. One thread at a time may use a reader. */
#ifndef CTFREAD_H
#define CTFREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ctfread;       /* A reader of all traces under one path. */
struct ctfread_trace; /* One folder with a metadata file, or one process in it. */
struct ctfread_class; /* What the events of one name and layout share. */
struct ctfread_type;  /* What the metadata says of a field. */

/* Values */

enum ctfread_kind {
  CTFREAD_NULL,     /* A missing field, or an optional one that is absent. */
  CTFREAD_UNSIGNED, /* u; enumerations too, see ctfread_label() */
  CTFREAD_SIGNED,   /* i */
  CTFREAD_BOOL,     /* u, 0 or 1 */
  CTFREAD_FLOAT,    /* f */
  CTFREAD_STRING,   /* `count` bytes at `text`, meant as UTF-8; no NUL need follow */
  CTFREAD_BLOB,     /* `count` bytes at `bytes` */
  CTFREAD_WIDE,     /* An integer of over 64 bits: `count` bytes at `bytes`, highest first */
  CTFREAD_STRUCT,   /* `count` values at `members` */
  CTFREAD_VARIANT,  /* The chosen option is members[0], and its index is `count` */
  CTFREAD_ARRAY,    /* `count` elements, see ctfread_element() */
};

struct ctfread_value {
  union {
    uint64_t u;
    int64_t i;
    double f;
    const char *text;
    const uint8_t *bytes;
    const struct ctfread_value *members;
  };
  const struct ctfread_type *type;
  uint32_t count;
  uint16_t kind; /* enum ctfread_kind */
  uint16_t reserved;
};

/* Element `index`, which must be below array->count. */
struct ctfread_value ctfread_element(const struct ctfread_value *array, size_t index);

/* The name of a structure's member or of a variant's option; NULL where there is none. */
const char *ctfread_member_name(const struct ctfread_value *value, size_t index);

/* The member that `path` names, or NULL. Dots reach into structures and through variants. */
const struct ctfread_value *ctfread_member(const struct ctfread_value *value, const char *path);

/* An enumeration's nth label for this value (ranges may overlap), or NULL. */
const char *ctfread_label(const struct ctfread_value *value, size_t nth);

/* Items */

/* The parts of a packet and of an event, in the order in which they are stored. */
enum ctfread_scope {
  CTFREAD_PACKET_HEADER,
  CTFREAD_PACKET_CONTEXT,
  CTFREAD_EVENT_HEADER,
  CTFREAD_STREAM_CONTEXT, /* The context of every event of a stream. */
  CTFREAD_EVENT_CONTEXT,  /* The context of one class of events. */
  CTFREAD_PAYLOAD,
  CTFREAD_SCOPES,
};

enum ctfread_item_kind {
  CTFREAD_EVENT,
  CTFREAD_DISCARDED,    /* The tracer dropped `count` events between time_ns and end_ns. */
  CTFREAD_LOST_PACKETS, /* `count` packets are absent between time_ns and end_ns. */
  CTFREAD_DAMAGE,       /* Something is unreadable or invalid; see `message`. */
  CTFREAD_WARNING,      /* Worth telling, but nothing is damaged; see `message`. */
  CTFREAD_PACKET,       /* With CTFREAD_WITH_PACKETS: a packet from time_ns to end_ns begins. */
  CTFREAD_STATE,        /* With CTFREAD_WITH_STATE: an event of that stream before the window,
                           or one that describes a process. */
  /* With CTFREAD_WITH_GAPS: `count` events of one ring (0: an unknown number, of any) were recorded
   * between time_ns and end_ns, and are not here. Before a ring's first, time_ns is INT64_MIN.
   * What lies before the window counts as not here. */
  CTFREAD_GAP,
};

/* An item and its values last until the next call that gives an item or starts again. Classes,
 * traces and names last as long as the reader. Later versions may add members at the end. */
struct ctfread_item {
  enum ctfread_item_kind kind;
  bool has_time;
  int64_t time_ns; /* Since the clock's origin, which is the Unix epoch as a rule. */
  uint64_t cycles; /* The same moment, as the clock counted it. */
  const char *name;
  const struct ctfread_class *event_class;
  /* Dense over the reader, from 0: for the caller's own table of what it knows about a class. */
  size_t class_index;
  const struct ctfread_trace *trace; /* NULL in damage that belongs to no trace. */
  size_t stream_index;               /* Dense over the reader. Rotated files are one stream. */
  const char *file;
  /* Structures, NULL where the trace has no such part. scope[CTFREAD_PAYLOAD]->members[i] is the
   * quick way to a field, with i from ctfread_class_member(). */
  const struct ctfread_value *scope[CTFREAD_SCOPES];
  uint64_t count;
  int64_t end_ns;
  const char *message; /* Names the file, the line or offset, and the cause. */
};

/* The field that `path` names in the payload, or else in a context; or NULL. */
const struct ctfread_value *ctfread_field(const struct ctfread_item *event, const char *path);

/* The process and thread of an event, wherever its producer put them; -1 if it did not. */
int64_t ctfread_pid(const struct ctfread_item *event);
int64_t ctfread_tid(const struct ctfread_item *event);

/* Of the packet that an event is in, or that a CTFREAD_PACKET item begins: its bytes in its file,
 * and its sequence number. Where there is none, they give 0 and -1. */
uint64_t ctfread_packet_size(const struct ctfread_item *item);
int64_t ctfread_packet_number(const struct ctfread_item *item);

/* The ring of its process that the events of that packet, of a gap or of a CTFREAD_DISCARDED item
 * come from; or -1 where the trace does not say. A ring serves one thread at a time. */
int64_t ctfread_packet_ring(const struct ctfread_item *item);

/* Reading */

enum ctfread_flag {
  CTFREAD_STRICT = 1 << 0,       /* What the specification forbids is damage, even if readable. */
  CTFREAD_BY_STREAM = 1 << 1,    /* One stream after another, not merged by time. Faster. */
  CTFREAD_WITH_PACKETS = 1 << 2, /* Give CTFREAD_PACKET items. */
  CTFREAD_WITH_STATE = 1 << 3,   /* A window does not hide earlier stacks and modules. */
  CTFREAD_FOLLOW = 1 << 4,       /* Files may grow: a cut-off end waits for ctfread_refresh(). */
  CTFREAD_SEPARATE = 1 << 5,     /* Join no streams across traces, so snapshots repeat events. */
  CTFREAD_WITH_GAPS = 1 << 6,    /* Give CTFREAD_GAP items, unless with CTFREAD_BY_STREAM. */
  /* ctfread_next() adds a trace for a process whose description is lost. Without this, the items of
   * such a process have the trace that holds it. */
  CTFREAD_ADDS_TRACES = 1 << 7,
  /* Where ctftrace recorded into one folder several times, read only the newest run. Recordings
   * that overlap in time are one run. */
  CTFREAD_NEWEST_RUN = 1 << 8,
};

struct ctfread_options {
  size_t size; /* sizeof(struct ctfread_options) */
  unsigned flags;
  const void *key; /* The content of the key file, for encrypted packets. It is copied. */
  size_t key_size;
};

/* `path` is a trace's folder, its metadata file, or any folder above traces. `options` may be NULL.
 * Returns NULL only when memory runs out. */
struct ctfread *ctfread_open(const char *path, const struct ctfread_options *options);
void ctfread_close(struct ctfread *reader);

/* The next item, or NULL at the end. */
const struct ctfread_item *ctfread_next(struct ctfread *reader);

/* For a trace that still grows: as ctfread_next(), but it gives NULL in place of an event whose
 * `cycles` are above these. That event waits, and is merged with what ctfread_refresh() finds. */
const struct ctfread_item *ctfread_next_until(struct ctfread *reader, uint64_t cycles);

/* For a caller that only counts: checks events that follow the latest item in its stream, and
 * returns how many it passed as valid, which may be none. Those are not given as items. */
uint64_t ctfread_skip_valid(const struct ctfread_item *event);

/* The times of the first and of the last event; false if no event has a time. Either pointer may be
 * NULL. It reads only the ends of each stream, and does not move the reader. */
bool ctfread_span(struct ctfread *reader, int64_t *first_ns, int64_t *last_ns);

/* Starts again, and gives only what lies from `begin_ns` through `end_ns`. */
void ctfread_seek(struct ctfread *reader, int64_t begin_ns, int64_t end_ns);

/* Starts again, and until the next ctfread_seek() passes over all events but those of ctftrace's
 * state streams. It is a quick way to learn of every packet, loss and gap ahead of time. */
void ctfread_survey(struct ctfread *reader);

/* The time at which the clock of an item's stream showed `cycles`; INT64_MIN without `has_time`. */
int64_t ctfread_time_at(const struct ctfread_item *item, uint64_t cycles);

/* After NULL came in place of an item: looks for new packets, files and traces. Returns whether
 * more may yet come. */
bool ctfread_refresh(struct ctfread *reader);

/* How many bytes of the stream files lie behind the reader, and how many there are. */
void ctfread_progress(const struct ctfread *reader, uint64_t *done, uint64_t *total);

/* How long the threads had waited for ctftrace's drain, in all, by the packets read so far. */
uint64_t ctfread_waited_ns(const struct ctfread *reader);

/* How many runs CTFREAD_NEWEST_RUN has left out. */
size_t ctfread_earlier_runs(const struct ctfread *reader);

/* Traces and classes */

size_t ctfread_trace_count(const struct ctfread *reader);
const struct ctfread_trace *ctfread_trace_at(const struct ctfread *reader, size_t index);
size_t ctfread_trace_index(const struct ctfread_trace *trace);
const char *ctfread_trace_path(const struct ctfread_trace *trace);

/* The index of the first trace of the same process image: its snapshots all give the same. */
size_t ctfread_trace_process(const struct ctfread_trace *trace);

/* An entry of the trace's environment (a string or an integer), or NULL. Such a string does end in
 * a NUL. */
const struct ctfread_value *ctfread_trace_env(const struct ctfread_trace *trace, const char *name);

/* The entry after `previous`, or the first if that is NULL; NULL after the last. */
const struct ctfread_value *ctfread_trace_env_next(const struct ctfread_trace *trace,
                                                   const struct ctfread_value *previous,
                                                   const char **name);

/* "1.6", "1.8" or "2"; NULL if its metadata is unusable. */
const char *ctfread_trace_version(const struct ctfread_trace *trace);

enum ctfread_trace_flag {
  CTFREAD_OWN_TRACE = 1 << 0, /* ctftrace recorded it. */
  CTFREAD_ABANDONED = 1 << 1, /* Its recording stopped short: it needs `ctftrace recover`. */
  CTFREAD_SEVERAL = 1 << 2,   /* It holds several processes, which follow as traces of their own. */
  CTFREAD_PART = 1 << 3,      /* It is one of those. */
  CTFREAD_NO_END = 1 << 4,    /* It is abandoned, or `recover` could not bring its end back. */
  CTFREAD_LIVE = 1 << 5,      /* It is still being recorded. */
};
unsigned ctfread_trace_flags(const struct ctfread_trace *trace);

/* Only ctfread_refresh() adds classes. */
size_t ctfread_class_count(const struct ctfread *reader);
const struct ctfread_class *ctfread_class_at(const struct ctfread *reader, size_t index);
const char *ctfread_class_name(const struct ctfread_class *event_class);
const struct ctfread_trace *ctfread_class_trace(const struct ctfread_class *event_class);
uint64_t ctfread_class_id(const struct ctfread_class *event_class);
uint64_t ctfread_class_stream_id(const struct ctfread_class *event_class);

/* What the events of a class stand for. Later versions may add kinds. */
enum ctfread_class_kind {
  CTFREAD_UNDECLARED, /* Of another producer, of ctftrace 1, or declared at run time. */
  CTFREAD_INSTANT,
  CTFREAD_COUNTER,
  CTFREAD_LOG,
  CTFREAD_FLOW,
  CTFREAD_BEGIN,
  CTFREAD_END,
  CTFREAD_NAMED_BEGIN,
  CTFREAD_ASYNC_BEGIN,
  CTFREAD_ASYNC_END,
};
enum ctfread_class_kind ctfread_class_kind(const struct ctfread_class *event_class);

/* CTF's loglevel, or -1 where it has none: 3 is error, 4 warning, 6 info and 14 debug. */
int ctfread_class_level(const struct ctfread_class *event_class);

/* Of a log line: its printf format, and its place in the source. Otherwise NULL, NULL and 0. */
const char *ctfread_class_format(const struct ctfread_class *event_class);
const char *ctfread_class_file(const struct ctfread_class *event_class);
unsigned ctfread_class_line(const struct ctfread_class *event_class);

/* Where a field stands among the members of a scope, or -1. */
int ctfread_class_member(const struct ctfread_class *event_class, enum ctfread_scope scope,
                         const char *name);

/* The structure of one scope of a class's events, or NULL. */
const struct ctfread_type *ctfread_class_type(const struct ctfread_class *event_class,
                                              enum ctfread_scope scope);

/* What a member of a scope is there for. Later versions may add roles. */
enum ctfread_role {
  CTFREAD_ROLE_DATA,    /* None of the others. */
  CTFREAD_ROLE_FRAMING, /* A size, id, time or checksum, or padding, that only serves readers. */
  CTFREAD_ROLE_PID,     /* What ctfread_pid() gives. */
  CTFREAD_ROLE_TID,     /* What ctfread_tid() gives. */
  CTFREAD_ROLE_STACK,   /* In ctftrace's traces: the id of the event's call stack, or 0. */
};
enum ctfread_role ctfread_class_role(const struct ctfread_class *event_class,
                                     enum ctfread_scope scope, size_t index);

/* Types */

/* The kind of its values. An optional is CTFREAD_NULL: when present, it has its element's kind. */
enum ctfread_kind ctfread_type_kind(const struct ctfread_type *type);

/* Of a number: its width, or 0 if that varies; the base to show it in; and for a float, its
 * significant bits, as FLT_MANT_DIG counts them. */
unsigned ctfread_type_bits(const struct ctfread_type *type);
unsigned ctfread_type_base(const struct ctfread_type *type);
unsigned ctfread_type_precision(const struct ctfread_type *type);

/* What an array, an optional, a blob or a string with a length holds; otherwise NULL. */
const struct ctfread_type *ctfread_type_element(const struct ctfread_type *type);

/* A structure's member or a variant's option; NULL after the last, and if `type` is NULL. `name`
 * may be NULL. */
const struct ctfread_type *ctfread_type_member(const struct ctfread_type *type, size_t index,
                                               const char **name);

/* An enumeration's label, once for each of its ranges; NULL after the last. `range`, which may be
 * NULL, gets the lowest and the highest value; in a bit map those are indexes of bits. */
const char *ctfread_type_label(const struct ctfread_type *type, size_t index, uint64_t range[2]);
bool ctfread_type_is_bit_map(const struct ctfread_type *type);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
