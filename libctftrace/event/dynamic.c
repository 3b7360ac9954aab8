/* Events that are declared at run time: their serializer reads the description as it goes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <ctftrace.h>

#include "common/base/log.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

struct ctftrace_event {
  ctftrace_site site;
  struct bounds fields;
  char declaration[];
};

/* One pass over the caller's values, to measure them or to write them. */
struct pass {
  struct ctftrace_cursor cursor;
  const struct ctftrace_value *values;
  size_t left;
  bool zeros; /* The field at hand is missing. */
  bool wrong; /* The values do not match the fields. */
  uint32_t missing;
  struct ctftrace_tally tallies[CTFTRACE_MAX_FIELDS];
};

static int new_event(struct ctftrace_event **event, const struct text *declaration, size_t offset) {
  *event = malloc(sizeof **event + declaration->length + 1);
  if (!*event)
    return -ENOMEM;
  memcpy((*event)->declaration, declaration->bytes, declaration->length + 1);
  (*event)->site = (ctftrace_site)CTFTRACE_NEW_SITE_((*event)->declaration);
  (*event)->fields = fields_of((*event)->declaration + offset);
  /* Registers it, so that `ctftrace list` shows it before its first use. */
  ctftrace_on_(&(*event)->site);
  return 0;
}

int ctftrace_declare(struct ctftrace_event **event, const char *name, const char *fields) {
  if (!event)
    return -EINVAL;
  int saved_errno = errno, result = -EINVAL;
  struct text declaration = {0};
  const char *reason, *where;
  *event = NULL;
  name = name ? name : "";
  fields = fields ? fields : "";
  size_t offset = description_parse(name, fields, &declaration, &reason, &where);
  if (offset)
    result = new_event(event, &declaration, offset);
  else if (where == fields)
    log_line("cannot declare \"%.*s\": %s", DESCRIPTION_MAX_NAME, name, reason);
  else
    log_line("cannot declare \"%s\": at `%.*s`: %s", name, 24, *where ? where : "the end", reason);
  text_free(&declaration);
  errno = saved_errno;
  return result;
}

void ctftrace_undeclare(struct ctftrace_event *event) {
  int saved_errno = errno;
  free(event);
  errno = saved_errno;
}

int ctftrace_event_enabled(struct ctftrace_event *event) {
  return event && ctftrace_on_(&event->site);
}

static struct ctftrace_value take_value(struct pass *pass) {
  if (!pass->zeros && (!pass->left || pass->values->size == CTFTRACE_MISSING))
    pass->wrong = true;
  if (pass->zeros || pass->wrong)
    return (struct ctftrace_value){0};
  pass->left--;
  return *pass->values++;
}

/* Text or bytes. A size that cannot be written comes back as 0, and the event is lost. */
static struct ctftrace_value take_buffer(struct pass *pass) {
  struct ctftrace_value value = take_value(pass);
  pass->wrong |= value.size && !value.pointer;
  size_t size = value.size < SIZE_MAX ? value.size : SIZE_MAX;
  value.size = pass->wrong ? 0 : ctftrace_fitting_(&pass->cursor, size, 1);
  return value;
}

static void put_number(struct pass *pass, uint32_t format) {
  struct ctftrace_value value = take_value(pass);
  size_t size = format & CTFTRACE_F_PACKED_ ? 8 : CTFTRACE_BITS_(format) / 8;
  if (format & CTFTRACE_F_FLOAT_ && size == sizeof(float)) {
    ctftrace_put_number_(&pass->cursor, &(float){(float)value.f}, size, format);
    return;
  }
  uint64_t number = format & CTFTRACE_F_BOOL_ ? !!value.u : value.u;
  ctftrace_put_number_(&pass->cursor, (char *)&number + (CTFTRACE_NATIVE_BIG_ ? 8 - size : 0), size,
                       format);
}

static void put_field(struct pass *pass, const struct field *field);

static void put_value(struct pass *pass, const struct field *field) {
  if (field->format & CTFTRACE_F_STRUCT_) {
    struct bounds members = field->body;
    ctftrace_enter_(&pass->cursor, field->format);
    for (struct field member; field_next(&members, &member);)
      put_field(pass, &member);
    ctftrace_leave_(&pass->cursor, field->format);
  } else if (field->format & CTFTRACE_F_STRING_) {
    struct ctftrace_value text = take_buffer(pass);
    size_t limit = field->format & CTFTRACE_F_SINGLE_ ? field->count : 0;
    pass->cursor.depth++;
    ctftrace_put_string_(&pass->cursor, text.pointer, text.size, limit);
    pass->cursor.depth--;
  } else {
    put_number(pass, field->format);
  }
}

static void put_values(struct pass *pass, const struct field *field, size_t count) {
  while (count-- && !pass->wrong && pass->cursor.at <= INT32_MAX)
    put_value(pass, field);
}

static void put_sequence(struct pass *pass, const struct field *field) {
  struct ctftrace_cursor *cursor = &pass->cursor;
  if ((field->format & ~CTFTRACE_F_OPTIONAL_) == (8 | CTFTRACE_F_HEX_ | CTFTRACE_F_SEQUENCE_)) {
    struct ctftrace_value bytes = take_buffer(pass);
    ctftrace_begin_sequence_(cursor, bytes.size, 1, field->format);
    ctftrace_put_bytes_(cursor, bytes.pointer, bytes.size);
  } else {
    uint64_t count = take_value(pass).u;
    pass->wrong |= count > pass->left;
    put_values(pass, field, ctftrace_begin_sequence_(cursor, count, 1, field->format));
  }
  ctftrace_end_sequence_(cursor, field->format);
}

static void put_field(struct pass *pass, const struct field *field) {
  if (field_is_chars(field->format)) {
    struct ctftrace_value text = take_buffer(pass);
    ctftrace_put_chars_(&pass->cursor, text.pointer, text.size, field->count);
  } else if (field->format & CTFTRACE_F_SEQUENCE_) {
    put_sequence(pass, field);
  } else {
    put_values(pass, field, field->format & CTFTRACE_F_ARRAY_ ? field->count : 1);
  }
}

/* With no payload, it measures. */
static void go_over(struct pass *pass, struct bounds fields, const struct ctftrace_value *values,
                    size_t count, unsigned char *payload) {
  ctftrace_rewind_(&pass->cursor, payload, payload != NULL);
  pass->values = values;
  pass->left = count;
  pass->missing = pass->wrong = 0;
  struct field field;
  for (unsigned i = 0; field_next(&fields, &field); i++) {
    pass->zeros = pass->left && pass->values->size == CTFTRACE_MISSING;
    if (pass->zeros) {
      pass->missing |= 1U << i;
      pass->values++;
      pass->left--;
    }
    if (payload)
      pass->cursor.tally = pass->tallies[i];
    put_field(pass, &field);
    pass->tallies[i] = ctftrace_take_tally_(&pass->cursor);
  }
}

int ctftrace_write(struct ctftrace_event *event, const struct ctftrace_value *values,
                   size_t count) {
  if (!event || (count && !values))
    return -EINVAL;
  if (!ctftrace_on_(&event->site))
    return 0;
  struct pass pass;
  go_over(&pass, event->fields, values, count, NULL);
  size_t size = pass.cursor.at <= INT32_MAX ? pass.cursor.at : CTFTRACE_TOO_LARGE_;
  if (size != CTFTRACE_TOO_LARGE_ && (pass.wrong || pass.left))
    return -EINVAL;

  const void *caller = __builtin_return_address(0);
  uint64_t scratch[CTFTRACE_SCRATCH / 8];
  struct ctftrace_record record =
      ctftrace_new_record_(&event->site, CTFTRACE_NO_RUN_, (struct ctftrace_run){0});
  unsigned char *payload = ctftrace_open_(&record, scratch, size, pass.missing, caller);
  if (payload) {
    go_over(&pass, event->fields, values, count, payload);
    ctftrace_close_(&record, payload, size, pass.missing, caller);
  }
  return 0;
}
