/* Makes a trace's parts, and gives each its environment; see processes.h. */
#include "libctfread/stream/processes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/format/environment.h"
#include "common/format/rewritten.h"

static struct ctfread_trace *add_part(struct ctfread *reader, struct ctfread_trace *trace) {
  struct ctfread_trace *part = reader_take(reader, sizeof *part);
  if (!part)
    return NULL;
  *part = (struct ctfread_trace){
      .path = trace->path, .model = trace->model, .settled = true, .whole = trace, .pid = -1};
  part->index = part->process = reader->traces.count;
  return list_add(reader, &trace->parts, part) && list_add(reader, &reader->traces, part) ? part
                                                                                          : NULL;
}

/* Puts an entry first. `name` and a text must last. */
static void add_entry(struct ctfread *reader, const struct env_entry **env, const char *name,
                      struct ctfread_value value) {
  struct env_entry *entry = reader_take(reader, sizeof *entry);
  if (!entry)
    return;
  *entry = (struct env_entry){name, value, (struct env_entry *)*env};
  *env = entry;
}

void join_by_process_id(struct ctfread *reader, struct ctfread_trace *trace) {
  const struct ctfread_value *id = ctfread_trace_env(trace, ENV_PROCESS_ID);
  if (!id || id->kind != CTFREAD_STRING || !id->count)
    return;
  const struct ctfread_trace *first = names_find(&reader->names, &reader->models, id->text);
  if (first)
    trace->process = first->process;
  else
    reader_name(reader, &reader->models, id->text, trace);
}

/* `convert --merge` keeps each process's environment under keys like process_3_hostname. */
void split_merged(struct ctfread *reader, struct ctfread_trace *trace) {
  uint64_t count = env_number(trace, ENV_MERGED, 0), entries = 0;
  for (const struct env_entry *entry = trace->env; count && entry; entry = entry->next)
    entries++;
  if (!count || count > entries + UINT16_MAX || trace->parts.count)
    return;
  trace->is_merged = true;
  while (trace->parts.count < count)
    if (!add_part(reader, trace))
      return;
  for (const struct env_entry *entry = trace->env; entry; entry = entry->next) {
    char *key;
    if (strncmp(entry->name, ENV_MERGED_PREFIX, strlen(ENV_MERGED_PREFIX)) != 0)
      continue;
    uint64_t index = strtoull(entry->name + strlen(ENV_MERGED_PREFIX), &key, 10);
    if (index < count && *key == '_')
      add_entry(reader, &((struct ctfread_trace *)trace->parts.items[index])->env, key + 1,
                entry->value);
  }
  for (size_t i = 0; i < count; i++) {
    struct ctfread_trace *part = trace->parts.items[i];
    part->pid = (int64_t)env_number(part, ENV_PID, UINT64_MAX);
  }
}

struct ctfread_trace *merged_part(struct ctfread_trace *trace, const struct ctfread_value *index) {
  return index && index->kind == CTFREAD_UNSIGNED && index->u < trace->parts.count
             ? trace->parts.items[index->u]
             : trace;
}

/* Recordings */

/* A copy that lasts, and whose text ends in a NUL. */
static struct ctfread_value lasting(struct ctfread *reader, const struct ctfread_value *value) {
  struct ctfread_value copy = *value;
  if (value->kind == CTFREAD_STRING) {
    copy.text = reader_text(reader, "%.*s", (int)value->count, value->text);
    copy.count = strlen(copy.text);
  }
  return copy;
}

static void keep_entry(struct ctfread *reader, const struct env_entry **env, const char *name,
                       const struct ctfread_value *value) {
  if (value && !env_find(*env, name) &&
      (value->kind == CTFREAD_STRING || value->kind == CTFREAD_UNSIGNED ||
       value->kind == CTFREAD_SIGNED))
    add_entry(reader, env, name, lasting(reader, value));
}

/* A file's name has no slash, so both can be looked up under their trace. */
struct process_name {
  char text[24];
};
static struct process_name process_name(uint64_t number) {
  struct process_name name;
  sprintf(name.text, "/%" PRIu64, number);
  return name;
}

/* The part that is in this very trace. */
static struct ctfread_trace *own_part(struct ctfread *reader, struct ctfread_trace *trace,
                                      uint64_t number, const struct ctfread_value *pid) {
  struct process_name name = process_name(number);
  struct ctfread_trace *part = names_find(&reader->names, trace, name.text);
  if (part)
    return part;
  const char *key = reader_text(reader, "%s", name.text);
  struct image *image = names_find(&reader->names, trace->recording, key);
  if ((!image && !(image = reader_take(reader, sizeof *image))) ||
      !(part = add_part(reader, trace)))
    return NULL;
  part->image = image;
  if (!image->first_part) {
    static const struct ctfread_type type = {.kind = TYPE_INTEGER, .bits = 64, .base = 10};
    *image = (struct image){.first_part = part, .met_at = reader->looks};
    add_entry(reader, &image->env, ENV_PROCESS_NUMBER,
              (struct ctfread_value){.kind = CTFREAD_UNSIGNED, .u = number, .type = &type});
    keep_entry(reader, &image->env, ENV_PID, pid);
    reader_name(reader, trace->recording, key, image);
  }
  part->process = image->first_part->process;
  part->pid = (int64_t)env_number(part, ENV_PID, UINT64_MAX);
  return reader_name(reader, trace, key, part) ? part : NULL;
}

struct ctfread_trace *recorded_part(struct ctfread *reader, struct ctfread_trace *trace,
                                    uint64_t number, const struct ctfread_value *pid) {
  struct process_name name = process_name(number);
  struct ctfread_trace *part = names_find(&reader->names, trace, name.text);
  const struct image *image = part ? NULL : names_find(&reader->names, trace->recording, name.text);
  if (image)
    part = image->first_part;
  else if (!part && (reader->flags & CTFREAD_ADDS_TRACES))
    part = own_part(reader, trace, number, pid);
  return part ?: trace;
}

void add_snapshot_part(struct ctfread *reader, struct ctfread_trace *trace) {
  uint64_t number = env_number(trace, ENV_SNAPSHOT_PROCESS, 0);
  if (names_find(&reader->names, trace->recording, process_name(number).text))
    own_part(reader, trace, number, NULL);
}

void describe_process(struct ctfread *reader, struct ctfread_trace *trace, uint64_t number,
                      const struct ctfread_item *event) {
  const struct ctfread_value *fields = event->scope[CTFREAD_PAYLOAD];
  struct ctfread_trace *part = own_part(reader, trace, number, ctfread_field(event, ENV_PID));
  if (!part || !fields)
    return;
  struct image *image = part->image;
  for (size_t i = fields->count; i-- > 0;)
    keep_entry(reader, &image->env, ctfread_member_name(fields, i), &fields->members[i]);
  if (image->is_described || strcmp(event->name, PROCESS_EVENT) != 0)
    return;
  image->is_described = true;
  join_by_process_id(reader, image->first_part);
  part->process = image->first_part->process;
}

void restore_private(struct ctfread *reader, struct ctfread_trace *trace,
                     const struct ctfread_item *event) {
  const struct ctfread_value *fields = event->scope[CTFREAD_PAYLOAD];
  const struct ctfread_value *index = ctfread_field(event, PROCESS_INDEX_FIELD);
  struct ctfread_trace *part = merged_part(trace, index);
  for (size_t i = 0; fields && i < fields->count; i++) {
    const char *name = ctfread_member_name(fields, i);
    if (fields->members[i].kind != CTFREAD_STRING || !fields->members[i].count)
      continue;
    struct ctfread_value value = lasting(reader, &fields->members[i]);
    add_entry(reader, &part->env, name, value);
    if (part != trace)
      add_entry(reader, &trace->env,
                reader_text(reader, ENV_MERGED_PREFIX "%" PRIu64 "_%s", index->u, name), value);
  }
}
