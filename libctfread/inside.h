/* What the project's own tools may know of a reader beyond ctfread.h. */
#ifndef LIBCTFREAD_INSIDE_H
#define LIBCTFREAD_INSIDE_H

#include "libctfread/model/model.h"

enum { STATE_STREAM_CLASS = 8 }; /* In ctftrace's own traces: stacks and modules. */

/* What a packet's header and context say. */
struct packet {
  const struct stream_class *stream;
  unsigned roles;             /* ROLE_BIT of each role that it has. */
  uint64_t value[ROLE_COUNT]; /* By role, as stored. */
  uint8_t bits[ROLE_COUNT];   /* The width of each. */
  uint64_t offset, size;      /* In its file, in bytes. */
  uint64_t events_at;         /* In bits from its start: the end of its context... */
  uint64_t content_bits;      /* ...and of its events. */
  uint64_t begin_cycles, end_cycles;
  const struct ctfread_value *header, *context; /* May be NULL. */
};

static inline bool packet_has(const struct packet *packet, enum role role) {
  return packet->roles & ROLE_BIT(role);
}

/* The packet of an event or of a CTFREAD_PACKET item. */
const struct packet *item_packet(const struct ctfread_item *item);

/* For a CTFREAD_STRICT reader with no window that wants no values: checks events that follow this
 * one in its stream, and returns how many it found sound. Those are not given as items. */
uint64_t pass_sound_events(const struct ctfread_item *event);

const struct model *trace_model(const struct ctfread_trace *trace);

/* Its environment; that of one process, if it is part of a merged trace. */
const struct env_entry *trace_env(const struct ctfread_trace *trace);

/* The file of readings by which its clock is corrected, or NULL. */
const char *trace_correction_path(const struct ctfread_trace *trace);

/* Whether ctftrace recorded it, so that `stack`, `missing_fields` and `state` mean what we mean. */
bool trace_is_ours(const struct ctfread_trace *trace);

/* Whether its recording stopped short, so that it needs `ctftrace recover`. */
bool trace_is_abandoned(const struct ctfread_trace *trace);

/* The id of an event's call stack, or 0. */
static inline uint64_t event_stack(const struct ctfread_item *event) {
  int member = event->event_class->stack_member;
  return member < 0 ? 0 : event->scope[CTFREAD_EVENT_CONTEXT]->members[member].u;
}

#endif
