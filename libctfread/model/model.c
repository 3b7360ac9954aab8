/* Look-ups in a finished model. */
#include "libctfread/model/model.h"

#include <string.h>

#include "common/format/environment.h"
#include "common/format/rewritten.h"

const char *const ctf2_roles[ROLE_COUNT + 1] = {
    [ROLE_MAGIC] = "packet-magic-number",
    [ROLE_UUID] = "metadata-stream-uuid",
    [ROLE_STREAM_CLASS] = "data-stream-class-id",
    [ROLE_STREAM_INSTANCE] = "data-stream-id",
    [ROLE_PACKET_SIZE] = "packet-total-length",
    [ROLE_CONTENT_SIZE] = "packet-content-length",
    [ROLE_TIME] = "default-clock-timestamp",
    [ROLE_END_TIME] = "packet-end-default-clock-timestamp",
    [ROLE_DISCARDED] = "discarded-event-record-counter-snapshot",
    [ROLE_SEQUENCE] = "packet-sequence-number",
    [ROLE_SEQUENCE_BITS] = "",
    [ROLE_EVENT_CLASS] = "event-record-class-id"};

const char *const origin_names[ORIGIN_FIELDS] = {EVENTS_BEFORE_FIELD, RING_DISCARDED_FIELD,
                                                 RING_WAITED_FIELD,   PROCESS_FIELD,
                                                 RING_FIELD,          EVENT_COUNT_FIELD};

const char *const ctf2_scopes[CTFREAD_SCOPES + 1] = {
    "packet-header",
    "packet-context",
    "event-record-header",
    "event-record-common-context",
    "event-record-specific-context",
    "event-record-payload",
};

bool is_private_stream(const struct stream_class *stream) {
  return stream->id == PRIVATE_STREAM && stream->class_count &&
         !strcmp(stream->classes[0]->name, PROCESS_EVENT);
}

int type_member(const struct ctfread_type *type, const char *name) {
  for (size_t i = 0; type && i < type->member_count; i++)
    if (*type->members[i].name == *name && !strcmp(type->members[i].name, name))
      return (int)i;
  return -1;
}

static bool is_padding(const struct member *member) {
  const struct ctfread_type *type = member->type;
  bool fills = type->kind == TYPE_STRUCT ? !type->member_count : type->bits && type->bits < 8;
  return fills && !strncmp(member->name, "padding", 7) &&
         !member->name[7 + strspn(member->name + 7, "0123456789_")];
}

static bool is_length_of(const struct member *member, const struct member *sequence) {
  const struct location *location = &sequence->type->location;
  size_t length = strlen(sequence->name);
  return sequence->type->kind == TYPE_ARRAY && location->length == 1 &&
         !strcmp(location->path[0], member->name) &&
         !strncmp(member->name, sequence->name, length) &&
         !strncmp(member->name + length, "_length", 7);
}

bool member_is_added(const struct ctfread_type *payload, size_t index) {
  const struct member *member = &payload->members[index];
  const struct member *next = member + 1, *end = payload->members + payload->member_count;
  if (next < end && is_padding(next))
    next++;
  if (next < end && is_length_of(member, next))
    return true;
  if (!is_padding(member))
    return false;
  /* Where a declared field has that name, the added one has an underscore more. */
  size_t length = strlen(member->name);
  for (const struct member *other = payload->members; other < end; other++)
    if (!strncmp(other->name, member->name, length) && !strcmp(other->name + length, "_"))
      return false;
  return true;
}

const struct ctfread_value *env_find(const struct env_entry *env, const char *name) {
  for (const struct env_entry *entry = env; entry; entry = entry->next)
    if (!strcmp(entry->name, name))
      return &entry->value;
  return NULL;
}

bool model_tracer_is(const struct model *model, const char *prefix) {
  const struct ctfread_value *name = env_find(model->env, ENV_TRACER);
  return name && name->kind == CTFREAD_STRING && !strncmp(name->text, prefix, strlen(prefix));
}

/* Both kinds of class start with their id, so one search serves both. */
static const void *find_by_id(const void *const *sorted, size_t count, uint64_t id) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    uint64_t found = *(const uint64_t *)sorted[middle];
    if (found == id)
      return sorted[middle];
    if (found < id)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

const struct stream_class *model_stream(const struct model *model, uint64_t id) {
  return find_by_id((const void *const *)model->streams_by_id, model->stream_count, id);
}

const struct ctfread_class *stream_event_class(const struct stream_class *stream, uint64_t id) {
  return find_by_id((const void *const *)stream->classes, stream->class_count, id);
}

size_t text_to_utf8(iconv_t converter, unsigned unit, const void *bytes, size_t size, char *out) {
  char *from = (char *)bytes, *to = out;
  size_t left = size - size % unit, room = 2 * size;
  for (; iconv(converter, &from, &left, &to, &room) == (size_t)-1; from += unit, left -= unit) {
    to = mempcpy(to, "\xef\xbf\xbd", 3);
    room -= 3;
  }
  return to - out;
}
