/* A value with members or elements is kept as its JSON, under the kind CTFREAD_STRUCT. */
#include "tools/util/kept_fields.h"

#include <stdlib.h>
#include <string.h>

#include "tools/util/json.h"
#include "tools/util/message.h"

void field_writer_open(struct field_writer *writer, value_writer *as_text, value_writer *as_json) {
  writer->as_text = as_text;
  writer->as_json = as_json;
  out_open_memory(&writer->draft);
}

void field_writer_close(struct field_writer *writer) {
  out_close(&writer->draft);
}

static bool has_bytes(const struct ctfread_value *value) {
  return value->kind >= CTFREAD_STRING;
}

static void reserve(struct kept_fields *kept, size_t size) {
  if (size > kept->capacity)
    kept->values = must_have(realloc(kept->values, kept->capacity = size + size / 2));
}

void fields_keep(struct field_writer *writer, struct kept_fields *kept,
                 const struct ctfread_value *payload) {
  kept->count = payload ? payload->count : 0;
  kept->type = payload ? payload->type : NULL;
  size_t size = kept->count * sizeof *kept->values;
  reserve(kept, size);
  for (size_t i = 0; i < kept->count; i++) {
    struct ctfread_value value = payload->members[i];
    if (value.kind >= CTFREAD_STRUCT) {
      struct output *scratch = &writer->draft;
      out_clear(scratch);
      writer->as_json(scratch, &payload->members[i]);
      value = (struct ctfread_value){
          .text = scratch->buffer, .count = out_length(scratch), .kind = CTFREAD_STRUCT};
    }
    if (has_bytes(&value)) {
      reserve(kept, size + value.count);
      if (value.count)
        memcpy((char *)kept->values + size, value.text, value.count);
      value.u = size;
      size += value.count;
    }
    kept->values[i] = value;
  }
  kept->size = size;
}

void fields_copy(struct kept_fields *to, const struct kept_fields *from) {
  to->type = from->type;
  if (!(to->count = from->count))
    return;
  reserve(to, to->size = from->size);
  memcpy(to->values, from->values, from->size);
}

struct named_value {
  const char *prefix, *name; /* END_PREFIX where the begin has that name too. */
  struct ctfread_value value;
};

static const char *name_at(const struct kept_fields *kept, size_t index) {
  const char *name = "";
  ctfread_type_member(kept->type, index, &name);
  return name;
}

/* Gives the fields in turn. `*at` starts at 0. */
static bool next_field(struct run_fields fields, size_t *at, struct named_value *field) {
  size_t begins = fields.begin ? fields.begin->count : 0;
  while (*at < begins + (fields.end ? fields.end->count : 0)) {
    bool is_end = *at >= begins;
    const struct kept_fields *kept = is_end ? fields.end : fields.begin;
    size_t index = (*at)++ - (is_end ? begins : 0);
    *field = (struct named_value){"", name_at(kept, index), kept->values[index]};
    if (is_end && fields.skips_duration && !strcmp(field->name, "duration"))
      continue;
    for (size_t i = 0; is_end && i < begins; i++)
      if (!strcmp(field->name, name_at(fields.begin, i)))
        field->prefix = END_PREFIX;
    if (has_bytes(&field->value))
      field->value.text = (const char *)kept->values + field->value.u;
    return true;
  }
  return false;
}

static void put_value(struct output *out, value_writer *write, const struct ctfread_value *value) {
  if (value->kind == CTFREAD_STRUCT)
    out_bytes(out, value->text, value->count);
  else
    write(out, value);
}

void fields_draft_label(struct field_writer *writer, struct run_fields fields) {
  struct output *scratch = &writer->draft;
  struct named_value field;
  out_clear(scratch);
  for (size_t at = 0; next_field(fields, &at, &field);) {
    out_format(scratch, "%s%s%s=", scratch->at > scratch->buffer ? " " : "", field.prefix,
               field.name);
    put_value(scratch, writer->as_text, &field.value);
  }
}

void fields_draft_json(struct field_writer *writer, struct run_fields fields) {
  struct json json = {.out = &writer->draft};
  struct named_value field;
  out_clear(json.out);
  json_object(&json, NULL);
  for (size_t at = 0; next_field(fields, &at, &field);) {
    char *key = formatted("%s%s", field.prefix, field.name);
    put_value(json_item(&json, key), writer->as_json, &field.value);
    free(key);
  }
  json_end_object(&json);
}

bool fields_draft_one(struct field_writer *writer, struct run_fields fields, const char *name) {
  struct named_value field;
  out_clear(&writer->draft);
  for (size_t at = 0; next_field(fields, &at, &field);) {
    size_t length = strlen(field.prefix);
    if (strncmp(name, field.prefix, length) != 0 || strcmp(name + length, field.name) != 0)
      continue;
    if (field.value.kind == CTFREAD_STRING)
      out_bytes(&writer->draft, field.value.text, strnlen(field.value.text, field.value.count));
    else
      put_value(&writer->draft, writer->as_text, &field.value);
    return field.value.kind != CTFREAD_NULL;
  }
  return false;
}
