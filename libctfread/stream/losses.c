/* What one packet after another tells: lost packets, discarded events, repeats and disorder. */
#include "common/format/environment.h"
#include "libctfread/stream/cursor.h"

/* How far a counter went on. One that went back gives 0, unless it is narrow and so has wrapped. */
static uint64_t advance_of(const struct packet *packet, enum role role, uint64_t before) {
  if (packet->bits[role] == 64 && packet->value[role] < before)
    return 0;
  return (packet->value[role] - before) & low_bits(packet->bits[role]);
}

/* Released versions of these tracers stamp some events just outside their packet, or give two
 * packets one number. Early LTTng does not give its name, but numbers its processors. */
bool has_loose_bounds(const struct stream_class *stream) {
  const struct model *model = stream->model;
  return model_tracer_is(model, "lttng") || model_tracer_is(model, "barectf") ||
         (!env_find(model->env, ENV_TRACER) && type_member(stream->packet_context, "cpu_id") >= 0);
}

static const char *breach_of_order(const struct packet *packet, const struct last_packet *last) {
  if (packet->stream->id != last->stream_id ||
      packet->value[ROLE_STREAM_INSTANCE] != last->instance)
    return "the packet is of another stream than the one before it";
  bool may_repeat = packet->value[ROLE_SEQUENCE] == last->sequence &&
                    packet->begin_cycles > last->begin_cycles && has_loose_bounds(packet->stream);
  if (packet_has(packet, ROLE_SEQUENCE) && !advance_of(packet, ROLE_SEQUENCE, last->sequence) &&
      !may_repeat)
    return "the packet's sequence number is not above that of the one before it";
  if (packet->bits[ROLE_DISCARDED] == 64 && packet->value[ROLE_DISCARDED] < last->discarded &&
      !last->file->trace->snapshot)
    return "the count of discarded events goes down";
  if (packet_has(packet, ROLE_TIME) && packet->begin_cycles < last->begin_cycles)
    return "the packet begins earlier than the one before it";
  return NULL;
}

static void check_strictly(struct cursor *cursor, bool follows) {
  const struct packet *packet = &cursor->head.packet;
  const char *breach = follows ? breach_of_order(packet, &cursor->last) : NULL;
  if (!has_loose_bounds(packet->stream)) {
    if (packet->end_cycles < packet->begin_cycles)
      breach = "the packet ends before it begins";
    else if (follows && packet_has(packet, ROLE_TIME) &&
             packet->begin_cycles < cursor->last.end_cycles)
      breach = "the packet begins before the one before it ends";
  }
  if (breach)
    cursor_damage(cursor, packet->offset, "%s", breach);
}

static void set_bounds(struct cursor *cursor, bool follows) {
  const struct packet *packet = &cursor->head.packet;
  bool has_end = packet_has(packet, ROLE_END_TIME) && packet->end_cycles >= packet->begin_cycles;
  cursor->latest_cycles = has_end ? packet->end_cycles : UINT64_MAX;
  if (packet->stream->clock && cursor->latest_cycles > cursor->time_scale.most)
    cursor->latest_cycles = cursor->time_scale.most;
  if (!follows || (packet->stream->model->version == CTF_2 && !packet_has(packet, ROLE_TIME)))
    cursor->earliest_cycles = 0;
  if (packet->begin_cycles > cursor->earliest_cycles && !has_loose_bounds(packet->stream))
    cursor->earliest_cycles = packet->begin_cycles;
}

static void count_losses(struct cursor *cursor, bool follows) {
  const struct packet *packet = &cursor->head.packet;
  const struct last_packet *last = &cursor->last;
  uint64_t steps = follows ? advance_of(packet, ROLE_SEQUENCE, last->sequence) : 0;
  cursor->lost = steps > 1 ? not_kept(cursor, steps - 1, last->end_cycles) : 0;
  cursor->discarded = advance_of(packet, ROLE_DISCARDED, last->discarded);
  /* A piece of another tracer's stream starts with the count of all the pieces before it. */
  bool is_piece = packet->value[ROLE_SEQUENCE] && !packet->stream->model->ours;
  if (!last->known && (is_piece || (cursor->seeking && (packet->offset || cursor->file_index))))
    cursor->discarded = 0;
  cursor->loss_begin_ns = last->known ? last->end_ns : cursor->packet_begin_ns;
  if (cursor->loss_begin_ns > cursor->end_ns)
    return;
  if (cursor->lost && cursor->packet_begin_ns >= cursor->begin_ns)
    cursor->due |= DUE_LOST;
  if (cursor->discarded && cursor->packet_end_ns >= cursor->begin_ns)
    cursor->due |= DUE_DISCARDED;
}

/* Snapshots overlap: a later one may hold packets again, the last of them with more events. */
static bool is_repeat(const struct cursor *cursor) {
  const struct packet *packet = &cursor->head.packet;
  const struct ctfread_trace *trace = cursor_file(cursor)->trace;
  const struct reached *reached = &cursor->reached;
  return reached->trace && reached->trace != trace && packet_has(packet, ROLE_SEQUENCE) &&
         packet->value[ROLE_SEQUENCE] <= reached->sequence &&
         (trace->snapshot || packet->begin_cycles <= reached->begin_cycles);
}

bool cursor_account(struct cursor *cursor) {
  const struct packet *packet = &cursor->head.packet;
  const struct stream_file *file = cursor_file(cursor);
  struct last_packet *last = &cursor->last;
  if (last->known && cursor->events_read > cursor->events_known)
    cursor->reached = (struct reached){last->file->trace, last->sequence, last->begin_cycles,
                                       cursor->events_read};
  bool repeats = is_repeat(cursor);
  cursor->events_read = 0;
  cursor->events_known = repeats ? cursor->reached.events : 0;
  if (repeats && packet->value[ROLE_SEQUENCE] < cursor->reached.sequence)
    return false;
  /* What a ring overwrote between two snapshots is not lost: nobody asked for it. */
  bool new_snapshot = last->known && file->trace->snapshot && last->file->trace != file->trace;
  bool follows = last->known && !repeats && !new_snapshot;
  set_bounds(cursor, follows);
  cursor->reports_time = cursor->reader->flags & CTFREAD_STRICT;
  if (cursor->reports_time)
    check_strictly(cursor, follows);
  count_losses(cursor, follows);
  uint64_t discarded = packet->value[ROLE_DISCARDED];
  if (packet->bits[ROLE_DISCARDED] == 64 && last->discarded > discarded &&
      (repeats || file->trace->snapshot))
    discarded = last->discarded;
  *last = (struct last_packet){.known = true,
                               .file = file,
                               .stream_id = packet->stream->id,
                               .instance = packet->value[ROLE_STREAM_INSTANCE],
                               .sequence = packet->value[ROLE_SEQUENCE],
                               .discarded = discarded,
                               .begin_cycles = packet->begin_cycles,
                               .end_cycles = packet->end_cycles,
                               .end_ns = cursor->packet_end_ns};
  return true;
}
