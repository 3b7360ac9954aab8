/* The fields of a run, and the parts of its time; see details.h. */
#include "tools/analysis/details.h"

#include <stdlib.h>
#include <string.h>

#include "tools/util/json.h"
#include "tools/util/message.h"

/* Past PARTS_ANY, only a part that is a large share of its run so far gets a row of its own. */
enum { PARTS_ANY = 48, PARTS_MAX = 192, LARGE_SHARE = 16 };

void details_start(struct analysis *analysis, const struct details_options *options) {
  analysis->details = must_have(calloc(1, sizeof *analysis->details));
  analysis->details->options = *options;
  out_open_memory(&analysis->details->scratch);
}

void details_free(struct details *details) {
  for (struct run_detail *detail; (detail = details->spare); free(detail)) {
    details->spare = detail->next_spare;
    free(detail->fields.values);
    free(detail->parts);
  }
  free(details->second.values);
  out_close(&details->scratch);
  free(details);
}

struct run_detail *detail_of(struct details *details, struct run_detail **detail) {
  if (!*detail && (*detail = details->spare))
    details->spare = (*detail)->next_spare;
  else if (!*detail)
    *detail = must_have(calloc(1, sizeof **detail));
  return *detail;
}

void detail_release(struct details *details, struct run_detail *detail) {
  detail->fields.count = detail->part_count = 0;
  detail->next_spare = details->spare;
  details->spare = detail;
}

/* Fields. A value with members or elements is kept as its JSON, under the kind CTFREAD_STRUCT. */

static bool has_bytes(const struct ctfread_value *value) {
  return value->kind >= CTFREAD_STRING;
}

static void reserve(struct kept_fields *kept, size_t size) {
  if (size > kept->capacity)
    kept->values = must_have(realloc(kept->values, kept->capacity = size + size / 2));
}

void fields_keep(struct details *details, struct kept_fields *kept,
                 const struct ctfread_value *payload) {
  kept->count = payload ? payload->count : 0;
  kept->type = payload ? payload->type : NULL;
  size_t size = kept->count * sizeof *kept->values;
  reserve(kept, size);
  for (size_t i = 0; i < kept->count; i++) {
    struct ctfread_value value = payload->members[i];
    if (value.kind >= CTFREAD_STRUCT) {
      struct output *scratch = &details->scratch;
      scratch->at = scratch->buffer;
      details->options.as_json(scratch, &payload->members[i]);
      value = (struct ctfread_value){
          .text = scratch->buffer, .count = scratch->at - scratch->buffer, .kind = CTFREAD_STRUCT};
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

static const char *scratch_text(struct analysis *analysis) {
  const struct output *scratch = &analysis->details->scratch;
  return dict_text(&analysis->texts, scratch->buffer, scratch->at - scratch->buffer);
}

struct cell fields_label(struct analysis *analysis, struct run_fields fields) {
  struct output *scratch = &analysis->details->scratch;
  struct named_value field;
  scratch->at = scratch->buffer;
  for (size_t at = 0; next_field(fields, &at, &field);) {
    out_format(scratch, "%s%s%s=", scratch->at > scratch->buffer ? " " : "", field.prefix,
               field.name);
    put_value(scratch, analysis->details->options.as_text, &field.value);
  }
  return text_cell(scratch->at > scratch->buffer ? scratch_text(analysis) : NULL);
}

struct cell fields_json(struct analysis *analysis, struct run_fields fields) {
  struct json json = {.out = &analysis->details->scratch};
  struct named_value field;
  json.out->at = json.out->buffer;
  json_object(&json, NULL);
  for (size_t at = 0; next_field(fields, &at, &field);)
    put_value(json_item(&json, analysis_text(analysis, "%s%s", field.prefix, field.name)),
              analysis->details->options.as_json, &field.value);
  json_end_object(&json);
  return (struct cell){true, .is_json = true, .text = scratch_text(analysis)};
}

bool fields_draft(struct details *details, struct run_fields fields, const char *name) {
  struct named_value field;
  details->scratch.at = details->scratch.buffer;
  for (size_t at = 0; next_field(fields, &at, &field);) {
    size_t length = strlen(field.prefix);
    if (strncmp(name, field.prefix, length) != 0 || strcmp(name + length, field.name) != 0)
      continue;
    if (field.value.kind == CTFREAD_STRING)
      out_bytes(&details->scratch, field.value.text, strnlen(field.value.text, field.value.count));
    else
      put_value(&details->scratch, details->options.as_text, &field.value);
    return field.value.kind != CTFREAD_NULL;
  }
  return false;
}

/* Parts */

static struct part *part_like(const struct run_detail *detail, const struct part *wanted) {
  for (size_t i = 0; i < detail->part_count; i++) {
    struct part *part = &detail->parts[i];
    if (part->name == wanted->name && part->object == wanted->object && part->kind == wanted->kind)
      return part;
  }
  return NULL;
}

void detail_add_part(struct run_detail *detail, int64_t start_ns, const struct part *added) {
  struct part *part = part_like(detail, added);
  if (part) {
    uint64_t count = part->count + added->count, time_ns = part->time_ns + added->time_ns;
    if (added->max_ns > part->max_ns)
      *part = *added;
    part->count = count;
    part->time_ns = time_ns;
  } else if (!added->name || detail->part_count < PARTS_ANY ||
             (detail->part_count < PARTS_MAX &&
              added->time_ns > ((uint64_t)added->end_ns - (uint64_t)start_ns) / LARGE_SHARE)) {
    GROWN(detail->parts, detail->part_capacity, detail->part_count) = *added;
    detail->part_count++;
  } else {
    detail_add_part(detail, start_ns,
                    &(struct part){added->kind, .count = added->count, .time_ns = added->time_ns,
                                   .max_ns = added->max_ns});
  }
}
