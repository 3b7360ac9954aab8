/* The fields of libc's events that have names: constants, and descriptors with their files. */
#include "tools/output/printer.h"
#include "tools/output/value.h"
#include "tools/util/json.h"
#include "tools/util/trace_values.h"

static const char *file_in(const struct printer *printer, const struct shown_field *field) {
  return printer->files && field->member < NAMED_FIELDS ? printer->files->of[field->member] : NULL;
}

/* A wait that has found no child records a status of 0. */
static bool has_no_status(const struct ctfread_item *event, const struct ctfread_value *status) {
  const struct ctfread_value *ret = ctfread_member(event->scope[CTFREAD_PAYLOAD], "ret");
  return ret && ret != status && ret->i <= 0;
}

size_t name_of_field(char name[VALUE_NAME_SIZE], struct machines *machines,
                     const struct ctfread_item *event, size_t member, unsigned meaning) {
  const struct ctfread_value *value = &event->scope[CTFREAD_PAYLOAD]->members[member];
  if (!meaning || !is_integer(value) ||
      (meaning == LIBC_MEANS_WAIT_STATUS && has_no_status(event, value)))
    return 0;
  if (meaning_is_open(meaning))
    meaning = member ? meaning_after(meaning, (int32_t)value[-1].i) : LIBC_MEANS_NUMBER;
  return name_of_value(name, meaning, machine_of(machines, event->trace), value->i);
}

void out_named_value(struct printer *printer, const struct ctfread_item *event,
                     const struct shown_field *field) {
  struct output *out = &printer->out;
  char name[VALUE_NAME_SIZE];
  size_t length = name_of_field(name, printer->machines, event, field->member, field->meaning);
  const char *file = file_in(printer, field);
  if (length)
    out_bytes(out, name, length);
  else
    out_text_in_base(out, &event->scope[CTFREAD_PAYLOAD]->members[field->member], field->base);
  if (file) {
    out_char(out, '<');
    out_safe_text(out, file);
    out_char(out, '>');
  }
}

void out_json_names(struct printer *printer, const struct ctfread_item *event,
                    const struct layout *layout) {
  struct output *out = &printer->out;
  struct json json = {.out = out};
  bool is_open = false;
  for (const struct shown_field *field = layout->fields;
       field < layout->fields + layout->payload_count; field++) {
    char name[VALUE_NAME_SIZE];
    size_t length = name_of_field(name, printer->machines, event, field->member, field->meaning);
    const char *file = file_in(printer, field);
    if (!length && !file)
      continue;
    out_text(out, is_open ? "" : ",\"labels\":{");
    is_open = true;
    out_json(json_item(&json, ctfread_member_name(event->scope[CTFREAD_PAYLOAD], field->member)),
             file ?: name, file ? strlen(file) : length);
  }
  out_text(out, is_open ? "}" : "");
}
