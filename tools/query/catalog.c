/* Lists the tables: the fixed ones, and one for each name of events. */
#include "tools/query/catalog.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/format/libc.h"
#include "tools/analysis/sections.h"
#include "tools/input/source.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"

/* derived.c gives the values in this order. */
/* clang-format off */
#define NUMBER(label) {.name = (label), .type = DATUM_SIGNED}
#define LARGE(label) {.name = (label), .type = DATUM_UNSIGNED}
#define TEXT(label) {.name = (label), .type = DATUM_TEXT}
#define SPECIAL(label, kind, from) {.name = (label), .type = (kind), .supply = (from)}
#define WHO NUMBER("pid"), NUMBER("tid"), TEXT("thread"), TEXT("program")
#define WHEN NUMBER("start_ns"), NUMBER("end_ns"), NUMBER("duration_ns")
#define WHERE TEXT("function"), NUMBER("stack_id")
#define LIST(...) (const struct attribute[]){__VA_ARGS__, {0}}
static const struct {
  const char *name;
  const struct attribute *attributes;
} fixed[] = {
  [SPANS] = {"spans", LIST(TEXT("name"), TEXT("kind"), WHEN, WHO, NUMBER("unfinished"),
      NUMBER("is_recursive"), LARGE("async_id"), SPECIAL("fields", DATUM_JSON, FROM_ROW))},
  [CALLS] = {"calls", LIST(TEXT("name"), TEXT("category"), WHEN, WHO, NUMBER("unfinished"),
      NUMBER("fd"), TEXT("path"), TEXT("from_path"), TEXT("object"), NUMBER("ret"), NUMBER("error"),
      NUMBER("bytes_read"), NUMBER("bytes_written"), WHERE)},
  [ALLOCATIONS] = {"allocations", LIST(NUMBER("time_ns"), WHO, LARGE("address"), NUMBER("size"),
      NUMBER("blocks"), NUMBER("bytes"), WHERE)},
  [SAMPLES] = {"samples", LIST(NUMBER("time_ns"), WHO, NUMBER("cpu_ns"), WHERE)},
  [STACKS] = {"stacks", LIST(NUMBER("stack_id"), NUMBER("depth"), TEXT("function"), TEXT("file"),
      NUMBER("line"), TEXT("module"), LARGE("module_offset"), NUMBER("inlined"))},
  [THREADS] = {"threads", LIST(WHO, NUMBER("start_ns"), NUMBER("end_ns"), NUMBER("running_ns"),
      NUMBER("waiting_ns"), NUMBER("other_ns"))},
  [PROCESSES] = {"processes", (const struct attribute[]){{0}}},
  [ALL_EVENTS] = {"events", LIST(SPECIAL("time_ns", DATUM_SIGNED, FROM_TIME),
      SPECIAL("name", DATUM_TEXT, FROM_NAME), SPECIAL("pid", DATUM_SIGNED, FROM_PID),
      SPECIAL("tid", DATUM_SIGNED, FROM_TID), SPECIAL("fields", DATUM_JSON, FROM_PAYLOAD))},
};
/* clang-format on */

/* Returns NULL if it is taken. */
static const char *take_name(struct dict *taken, const char *name) {
  size_t length = strlen(name);
  char *lower = must_have(strdup(name));
  for (char *c = lower; *c; c++)
    *c = (char)tolower((unsigned char)*c);
  bool fresh;
  char *kept = dict_get(taken, lower, length, length + 1, &fresh);
  free(lower);
  return fresh ? memcpy(kept, name, length + 1) : NULL;
}

const char *unique_name(struct dict *taken, const char *name) {
  const char *unique = take_name(taken, name);
  for (unsigned number = 2; !unique; number++) {
    char *numbered = formatted("%s_%u", name, number);
    unique = take_name(taken, numbered);
    free(numbered);
  }
  return unique;
}

void out_identifier(struct output *out, const char *name) {
  out_char(out, '"');
  for (; *name; name++) {
    if (*name == '"')
      out_char(out, '"');
    out_char(out, *name);
  }
  out_char(out, '"');
}

/* A column that another class has brought already is not added again. */
static void add(struct relation *relation, struct attribute new) {
  for (size_t i = 0; new.supply != FROM_ROW &&i < relation->width; i++) {
    struct attribute *old = &relation->attributes[i];
    if (old->supply == new.supply && old->scope == new.scope && old->field == new.field) {
      old->mixes_signs = old->type != new.type &&is_integer_datum(new.type) &&
                         (old->mixes_signs || is_integer_datum(old->type));
      old->type = old->type == new.type ? new.type : DATUM_MIXED;
      return;
    }
  }
  GROWN(relation->attributes, relation->capacity, relation->width) = new;
  relation->width++;
}

#define ADD(relation, ...) add(relation, (struct attribute)SPECIAL(__VA_ARGS__))

static void add_fields(struct catalog *catalog, struct relation *relation,
                       const struct ctfread_class *class, enum ctfread_scope scope) {
  const struct ctfread_type *type = ctfread_class_type(class, scope), *member;
  const char *name;
  for (size_t i = 0; (member = ctfread_type_member(type, i, &name)); i++) {
    enum ctfread_role role = ctfread_class_role(class, scope, i);
    if (role == CTFREAD_ROLE_STACK)
      ADD(relation, "stack_id", DATUM_SIGNED, FROM_STACK);
    /* In our own traces cpu_id tells nothing. */
    if ((scope != CTFREAD_PAYLOAD && role != CTFREAD_ROLE_DATA) ||
        (scope == CTFREAD_PACKET_CONTEXT && is_own_trace(ctfread_class_trace(class)) &&
         strcmp(name, "thread_name") != 0))
      continue;
    name = dict_string(&catalog->texts, name);
    add(relation,
        (struct attribute){name, datum_type_of(member), FROM_FIELD, scope, .field = name});
    if (ctfread_type_label(member, 0, NULL))
      add(relation, (struct attribute){dict_format(&catalog->texts, "%s_label", name), DATUM_TEXT,
                                       FROM_LABELS, scope, .field = name});
  }
}

static bool has_field(const struct ctfread_class *class, const char *name) {
  return ctfread_class_member(class, CTFREAD_PAYLOAD, name) >= 0;
}

static void add_class(struct catalog *catalog, const struct ctfread_class *class) {
  const char *name = ctfread_class_name(class);
  bool fresh;
  struct relation *relation =
      dict_get(&catalog->relations, name, strlen(name), sizeof *relation, &fresh);
  if (fresh)
    *relation = (struct relation){.name = dict_key(relation), .kind = ONE_EVENT};
  ADD(relation, "time_ns", DATUM_SIGNED, FROM_TIME);
  ADD(relation, "pid", DATUM_SIGNED, FROM_PID);
  ADD(relation, "tid", DATUM_SIGNED, FROM_TID);
  if (is_log_line(class))
    ADD(relation, "message", DATUM_TEXT, FROM_MESSAGE);
  if (ctfread_class_level(class) >= 0)
    ADD(relation, "level", DATUM_TEXT, FROM_LEVEL);
  add_fields(catalog, relation, class, CTFREAD_PAYLOAD);
  if (has_field(class, "fd") && !has_field(class, "path") && libc_event_named(name))
    ADD(relation, "path", DATUM_TEXT, FROM_PATH);
  add_fields(catalog, relation, class, CTFREAD_EVENT_CONTEXT);
  add_fields(catalog, relation, class, CTFREAD_STREAM_CONTEXT);
  add_fields(catalog, relation, class, CTFREAD_PACKET_CONTEXT);
}

/* The payload's fields have the first claim to their names. */
static void name_attributes(struct catalog *catalog, struct relation *relation) {
  struct dict taken = {0};
  for (int round = 0; round < 2; round++)
    for (size_t i = 0; i < relation->width; i++) {
      struct attribute *each = &relation->attributes[i];
      if ((each->supply == FROM_FIELD && each->scope == CTFREAD_PAYLOAD) == round)
        continue;
      const char *name =
          take_name(&taken, each->name)
              ?: unique_name(&taken, round ? dict_format(&catalog->texts, "event_%s", each->name)
                                           : each->name);
      each->name = dict_string(&catalog->texts, name);
    }
  dict_free(&taken);
}

static void add_fixed(struct catalog *catalog, enum relation_kind kind) {
  const char key[] = {0, (char)kind}; /* No event has this name. */
  struct relation *relation =
      dict_get(&catalog->relations, key, sizeof key, sizeof *relation, NULL);
  *relation = (struct relation){.name = fixed[kind].name, .kind = kind};
  for (const struct attribute *each = fixed[kind].attributes; each->name; each++)
    add(relation, *each);
  for (const struct column *each = sections[SECTION_PROCESSES].columns;
       kind == PROCESSES && each->key; each++)
    ADD(relation, each->key, each->type == CELL_TEXT ? DATUM_TEXT : DATUM_SIGNED, FROM_ROW);
}

void catalog_build(struct catalog *catalog, const struct ctfread *reader) {
  *catalog = (struct catalog){0};
  for (int kind = 0; kind <= ALL_EVENTS; kind++)
    add_fixed(catalog, kind);
  for (size_t i = 0; i < ctfread_class_count(reader); i++)
    add_class(catalog, ctfread_class_at(reader, i));
  struct dict taken = {0};
  take_name(&taken, LIST_OF_COLUMNS);
  DICT_EACH(struct relation, relation, catalog->relations) {
    const char *name = unique_name(&taken, relation->name);
    relation->name = dict_string(&catalog->texts, name);
    relation->index = dict_index(relation);
    ADD(relation, "host", DATUM_TEXT, FROM_HOST);
    ADD(relation, "recording", DATUM_TEXT, FROM_RECORDING);
    name_attributes(catalog, relation);
  }
  dict_free(&taken);
}

void catalog_free(struct catalog *catalog) {
  DICT_EACH(struct relation, relation, catalog->relations)
    free(relation->attributes);
  dict_free(&catalog->relations);
  dict_free(&catalog->texts);
}

const struct relation *relation_of_event(const struct catalog *catalog, const char *name) {
  return dict_find(&catalog->relations, name, strlen(name));
}

int attribute_named(const struct relation *relation, const char *name) {
  for (size_t i = 0; i < relation->width; i++)
    if (!strcmp(relation->attributes[i].name, name))
      return (int)i;
  return -1;
}
