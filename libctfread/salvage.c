/* Finds the whole packets of a damaged file, and the whole events of a packet that is not whole. */
#include "libctfread/salvage.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/format/files.h"
#include "libctfread/codec/unpack.h"
#include "libctfread/stream/cursor.h"

/* Fewer zeros than this at the end of a packet are likely to be the end of its last event. */
enum { SUSPICIOUS_ZEROS = 16, LOOK_BACK = 64 << 10 };

struct salvager {
  struct ctfread *reader;
  struct salvage result;
  struct stream_file *file;
  struct window window;
  struct head head;
};

static void give_up(struct salvager *s, uint64_t offset, const char *cause) {
  if (!s->result.fault && asprintf(&s->result.fault, "%s: offset %llu: %s", s->file->path,
                                   (unsigned long long)offset, cause) < 0) {
    s->result.fault = NULL;
    s->reader->out_of_memory = true;
  }
}

static void keep(struct salvager *s, struct piece piece) {
  struct salvage *result = &s->result;
  struct piece *last = result->count ? &result->pieces[result->count - 1] : NULL;
  if (last && !piece.head && last->offset + last->size == piece.offset) {
    last->size += piece.size;
    return;
  }
  struct piece *pieces = reallocarray(result->pieces, result->count + 1, sizeof piece);
  if (!pieces) {
    free(piece.head);
    give_up(s, piece.offset, "out of memory");
    return;
  }
  result->pieces = pieces;
  pieces[result->count++] = piece;
}

/* Where the zeros begin that reach up to `end`; not before `start`. */
static uint64_t start_of_zeros(struct salvager *s, uint64_t start, uint64_t end) {
  while (end > start) {
    size_t size = end - start < LOOK_BACK ? end - start : LOOK_BACK;
    const uint8_t *bytes = window_load(&s->window, end - size, size, size);
    for (; bytes && size && !bytes[size - 1]; size--)
      end--;
    if (size)
      break;
  }
  return end;
}

struct verdict {
  bool damaged;
  uint64_t whole_bits, trusted_bits; /* The ends of its last event, and of the last before zeros. */
  uint64_t whole_events, trusted_events;
};

/* Decodes one packet as if the file ended at `end`. */
static struct verdict decode_packet(struct salvager *s, const struct packet *packet, uint64_t end,
                                    uint64_t zeros, bool may_fail) {
  struct stream_file part = *s->file;
  part.size = end;
  const struct stream stream = {.files = {(void *[]){&part}, 1, 1}};
  struct verdict verdict = {false, packet->events_at, packet->events_at, 0, 0};
  struct cursor cursor;
  cursor_start(&cursor, s->reader, &stream, &s->reader->event);
  cursor.next_offset = packet->offset;
  cursor.keeps_state = true;
  while (cursor_advance(&cursor)) {
    if (cursor.item.kind == CTFREAD_DAMAGE) {
      verdict.damaged = true;
      if (!may_fail && !s->result.fault)
        s->result.fault = strdup(cursor.item.message);
    } else if (cursor.item.kind == CTFREAD_EVENT && cursor_complete(&cursor)) {
      verdict.whole_bits = cursor.decoder.at;
      verdict.whole_events++;
      if (packet->offset + (cursor.decoder.at + 7) / 8 <= zeros) {
        verdict.trusted_bits = cursor.decoder.at;
        verdict.trusted_events++;
      }
    }
  }
  cursor_rest(&cursor);
  return verdict;
}

static void put_number(uint8_t *bytes, const struct ctfread_type *type, uint64_t end,
                       uint64_t value) {
  for (unsigned i = 0; i < type->bits; i++) {
    uint64_t at = end - (type->big_endian ? 1 + i : type->bits - i);
    uint8_t mask = type->big_endian ? 0x80 >> at % 8 : 1 << at % 8;
    bytes[at / 8] = value >> i & 1 ? bytes[at / 8] | mask : bytes[at / 8] & ~mask;
  }
}

/* So that the events that are cut away show as a gap, or come from another snapshot. The fields
 * before it have fixed sizes, and so do not move. */
static void set_event_count(const struct packet *packet, uint8_t *bytes, uint64_t count) {
  const struct stream_class *stream = packet->stream;
  const struct ctfread_type *scopes[] = {stream->model->packet_header, stream->packet_context};
  struct member_place place = stream->origin[ORIGIN_COUNT];
  uint64_t at = 0;
  for (unsigned scope = 0; stream->has_origin && scope <= CTFREAD_PACKET_CONTEXT; scope++)
    for (size_t i = 0; scopes[scope] && i < scopes[scope]->member_count; i++) {
      const struct ctfread_type *type = scopes[scope]->members[i].type;
      at = (at + type->align - 1) / type->align * type->align + type->min_bits;
      if (scope == place.scope && (int)i == place.member && type->bits <= at &&
          at <= packet->events_at)
        put_number(bytes, type, at, count);
    }
}

static bool set_size(const struct head *head, uint8_t *bytes, enum role role, uint64_t bits) {
  const struct ctfread_type *type = head->seen.type[role];
  if (!packet_has(&head->packet, role))
    return true;
  if (type->variable_length || type->reversed_bits)
    return false;
  uint64_t value = head->packet.stream->model->version == CTF_1_6 ? (bits + 7) / 8 : bits;
  put_number(bytes, type, head->seen.end[role], value);
  return true;
}

/* Keeps the packet at hand with only so many bits of content, if its head can say so. */
static void keep_shortened(struct salvager *s, uint64_t bits, uint64_t events) {
  const struct packet *packet = &s->head.packet;
  struct piece piece = {packet->offset, (bits + 7) / 8, NULL, (packet->events_at + 7) / 8};
  if (bits == packet->events_at || (bits % 8 && !packet_has(packet, ROLE_CONTENT_SIZE)))
    return;
  piece.head = malloc(piece.head_size + 1);
  if (!piece.head) {
    give_up(s, packet->offset, "out of memory");
    return;
  }
  memcpy(piece.head, s->head.bytes, piece.head_size);
  set_event_count(packet, piece.head, events);
  if (set_size(&s->head, piece.head, ROLE_CONTENT_SIZE, bits) &&
      set_size(&s->head, piece.head, ROLE_PACKET_SIZE, 8 * piece.size))
    keep(s, piece);
  else
    free(piece.head);
}

/* The packet at hand is the last before `end`, where the file ends or good packets resume. */
static void salvage_last(struct salvager *s, uint64_t end) {
  const struct packet *packet = &s->head.packet;
  uint64_t content_end = packet->offset + (packet->content_bits + 7) / 8;
  bool is_cut = packet->size > end - packet->offset;
  bool is_sized = packet_has(packet, ROLE_PACKET_SIZE) || packet_has(packet, ROLE_CONTENT_SIZE);
  uint64_t present = content_end < end ? content_end : end;
  uint64_t zeros = start_of_zeros(s, packet->offset, present);
  bool has_zeros = present - zeros >= SUSPICIOUS_ZEROS, is_coded = packet_is_coded(packet);
  struct verdict verdict = {.damaged = is_cut};
  /* Without its key a sound packed packet would seem damaged, so it takes zeros to suspect one. */
  if (!is_coded || has_zeros)
    verdict = decode_packet(s, packet, is_cut ? end : packet->offset + packet->size, zeros,
                            is_cut || has_zeros || !is_sized);
  if (!verdict.damaged)
    keep(s, (struct piece){.offset = packet->offset, .size = packet->size});
  else if (!is_coded)
    keep_shortened(s, has_zeros ? verdict.trusted_bits : verdict.whole_bits,
                   has_zeros ? verdict.trusted_events : verdict.whole_events);
}

static bool has_good_head(struct salvager *s, uint64_t offset) {
  struct head other = {0};
  bool good = offset < s->file->size && head_read(&other, &s->window, offset, 0, 0) == HEAD_GOOD;
  head_free(&other);
  return good;
}

/* What may be the data of other metadata is for a person to judge. */
static uint64_t skip_gap(struct salvager *s, uint64_t offset, enum head_status status) {
  uint64_t end = head_next(&s->window, offset);
  bool ends_in_zeros = end - start_of_zeros(s, offset, end) >= SUSPICIOUS_ZEROS;
  bool is_alone = !offset && end == s->file->size;
  if (status == HEAD_UNREADABLE ||
      (status != HEAD_CUT_OFF && !ends_in_zeros && (is_alone || status != HEAD_FOREIGN)))
    give_up(s, offset, s->head.fault);
  return end;
}

static void salvage_file(struct salvager *s) {
  const struct packet *packet = &s->head.packet;
  window_switch(&s->window, s->file);
  for (uint64_t offset = 0; offset < s->file->size && !s->result.fault;) {
    enum head_status status = head_read(&s->head, &s->window, offset, 0, 0);
    if (status != HEAD_GOOD) {
      offset = skip_gap(s, offset, status);
    } else if (has_good_head(s, offset + packet->size)) {
      keep(s, (struct piece){.offset = offset, .size = packet->size});
      offset += packet->size;
    } else {
      bool fits = packet->size <= s->file->size - offset;
      uint64_t end = fits ? offset + packet->size : head_next(&s->window, offset);
      salvage_last(s, end);
      offset = end;
    }
  }
}

static bool is_sound(const struct salvage *result) {
  return !result->fault && result->count == 1 && !result->pieces[0].head &&
         result->pieces[0].size == result->size;
}

void salvage_traces(struct ctfread *reader, void (*take)(const struct salvage *, void *argument),
                    void *argument) {
  for (size_t i = 0; i < reader->traces.count; i++) {
    const struct ctfread_trace *trace = reader->traces.items[i];
    if (trace->whole_metadata && !trace->live)
      take(&(struct salvage){.path = reader_text(reader, "%s/" METADATA_FILE, trace->path),
                             .size = trace->metadata.st_size,
                             .pieces = &(struct piece){.size = trace->whole_metadata},
                             .count = 1},
           argument);
    for (size_t j = 0; trace->model && !trace->live && j < trace->files.count; j++) {
      struct salvager s = {
          .reader = reader, .file = trace->files.items[j], .window.reader = reader};
      if (s.file->is_stray || !s.file->size)
        continue;
      s.result = (struct salvage){.path = s.file->path, .size = s.file->size};
      salvage_file(&s);
      if (!is_sound(&s.result) && !reader->out_of_memory)
        take(&s.result, argument);
      for (size_t piece = 0; piece < s.result.count; piece++)
        free(s.result.pieces[piece].head);
      free(s.result.pieces);
      free(s.result.fault);
      head_free(&s.head);
      window_free(&s.window);
    }
  }
}
