/* Keeps the fields of events past their items, and makes texts of them in memory. */
#pragma once

#include "ctfread.h"
#include "tools/util/output.h"

#define END_PREFIX "end."

typedef void value_writer(struct output *out, const struct ctfread_value *value);

/* A copy of an event's payload. Where a value has bytes, its `u` is their offset in `values`. */
struct kept_fields {
  const struct ctfread_type *type;
  struct ctfread_value *values;
  size_t count;
  size_t size, capacity; /* In bytes. */
};

/* The fields of both ends of a run. Either may be empty. */
struct run_fields {
  const struct kept_fields *begin, *end;
  bool skips_duration;
};

struct field_writer {
  value_writer *as_text, *as_json;
  struct output draft; /* The last text that it has made. */
};

void field_writer_open(struct field_writer *writer, value_writer *as_text, value_writer *as_json);
void field_writer_close(struct field_writer *writer);

void fields_keep(struct field_writer *writer, struct kept_fields *kept,
                 const struct ctfread_value *payload);
void fields_copy(struct kept_fields *to, const struct kept_fields *from);

/* These make the draft: `id=7 url="/a"`; a JSON object; and one field's value, if it is there. */
void fields_draft_label(struct field_writer *writer, struct run_fields fields);
void fields_draft_json(struct field_writer *writer, struct run_fields fields);
bool fields_draft_one(struct field_writer *writer, struct run_fields fields, const char *name);
