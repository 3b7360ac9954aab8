/* Writes fields for the page's details; see fields.h. */
#include "tools/page/fields.h"

#include "tools/output/printer.h"
#include "tools/output/value.h"
#include "tools/util/kept_fields.h"
#include "tools/util/message.h"

enum { VALUE_MAX = 600 }; /* In bytes. */

void field_texts_open(struct field_texts *texts) {
  *texts = (struct field_texts){0};
  out_open_memory(&texts->draft);
}

void field_texts_close(struct field_texts *texts) {
  out_close(&texts->draft);
  map_free(&texts->meanings);
}

static char *take_draft(struct field_texts *texts) {
  struct output *draft = &texts->draft;
  size_t length = draft->at - draft->buffer;
  draft->at = draft->buffer;
  return length ? must_have(strndup(draft->buffer, length - 1)) : NULL;
}

static void put_name(struct output *draft, const char *prefix, const char *name) {
  out_text(draft, prefix);
  out_safe_text(draft, name);
  out_char(draft, '\t');
}

static void put_value(struct output *draft, const struct ctfread_value *value) {
  size_t start = draft->at - draft->buffer;
  out_text_value(draft, value);
  size_t length = draft->at - draft->buffer - start;
  if (length > VALUE_MAX) {
    draft->at = draft->buffer + start + VALUE_MAX;
    out_format(draft, " [and %zu more bytes]", length - VALUE_MAX);
  }
  out_char(draft, '\n');
}

char *text_of_payload(struct field_texts *texts, const struct ctfread_value *payload) {
  for (size_t i = 0; payload && i < payload->count; i++) {
    put_name(&texts->draft, "", ctfread_member_name(payload, i) ?: "");
    put_value(&texts->draft, &payload->members[i]);
  }
  return take_draft(texts);
}

/* ENOENT, O_RDONLY|O_CLOEXEC. False if the value has no such name. */
static bool put_constant(struct field_texts *texts, const struct ctfread_item *event, size_t member,
                         const char *field) {
  struct map_entry *known =
      map_put(&texts->meanings, ((uint64_t)event->class_index << 32 | member) + 1);
  known->value = known->value ?: 1 + field_meaning(event->name, field);
  char name[VALUE_NAME_SIZE];
  unsigned meaning = known->value - 1;
  size_t length = meaning_has_names(meaning)
                      ? name_of_field(name, &texts->machines, event, member, meaning)
                      : 0;
  if (length)
    out_format(&texts->draft, "%.*s\n", (int)length, name);
  return length;
}

char *text_of_fields(struct field_texts *texts, const struct step *step) {
  struct output *draft = &texts->draft;
  if (step->kept)
    out_format(draft, "%s\n", step->kept);
  for (size_t i = step->first_field; step->fields && i < step->fields->count; i++) {
    const char *name = ctfread_member_name(step->fields, i) ?: "";
    if (step->event && step->lasts && !strcmp(name, "duration"))
      continue;
    bool is_twice =
        step->kept_class && ctfread_class_member(step->kept_class, CTFREAD_PAYLOAD, name) >= 0;
    put_name(draft, is_twice ? END_PREFIX : "", name);
    if (!step->event || !put_constant(texts, step->event, i, name))
      put_value(draft, &step->fields->members[i]);
  }
  const struct ctfread_class *line = step->log_line ? step->log_line->event_class : NULL;
  if (line && ctfread_class_file(line)) {
    put_name(draft, "", "source");
    out_safe_text(draft, ctfread_class_file(line));
    out_format(draft, ":%u\n", (unsigned)ctfread_class_line(line));
  }
  return take_draft(texts);
}
