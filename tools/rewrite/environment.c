/* Sorts an environment's entries into the metadata and the private stream; see environment.h. */
#include "tools/rewrite/environment.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/format/environment.h"
#include "common/format/rewritten.h"
#include "tools/rewrite/stream.h"
#include "tools/rewrite/tsdl_names.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

static const char *const private_names[] = {ENV_COMMAND, ENV_CWD, ENV_HOST};
enum { PRIVATE_NAMES = sizeof private_names / sizeof *private_names };

struct private_entries {
  struct ctfread_value values[PRIVATE_NAMES];
};

/* A merged trace that is copied has its processes' entries under their long names. */
static bool hold_back(struct schema *schema, uint32_t process, const char *name,
                      struct ctfread_value value) {
  size_t prefix = strlen(ENV_MERGED_PREFIX), digits = 0;
  if (process == WHOLE_TRACE && !strncmp(name, ENV_MERGED_PREFIX, prefix))
    digits = strspn(name + prefix, "0123456789");
  if (digits && name[prefix + digits] == '_') {
    process = strtoul(name + prefix, NULL, 10);
    name += prefix + digits + 1;
  }
  for (size_t i = 0; i < PRIVATE_NAMES && value.kind == CTFREAD_STRING; i++) {
    if (strcmp(name, private_names[i]) != 0)
      continue;
    struct private_entries *entries =
        dict_get(&schema->private, &process, sizeof process, sizeof *entries, NULL);
    entries->values[i] = value;
    return true;
  }
  return false;
}

void environment_add(struct schema *schema, uint32_t process, const char *name,
                     struct ctfread_value value) {
  if (schema->target->is_encrypted && hold_back(schema, process, name, value))
    return;
  if (process != WHOLE_TRACE) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, ENV_MERGED_PREFIX "%u_", process);
    name = joined(&schema->pool, prefix, name, "");
  }
  struct env_entry *entry = must_have(pool_take(&schema->pool, sizeof *entry));
  *entry = (struct env_entry){name, value, NULL};
  *(schema->last_entry ? &schema->last_entry->next : &schema->env) = entry;
  schema->last_entry = entry;
}

void environment_copy(struct schema *schema, uint32_t process, const struct ctfread_trace *trace) {
  const char *name;
  for (const struct ctfread_value *at = NULL; (at = ctfread_trace_env_next(trace, at, &name));)
    environment_add(schema, process, name, *at);
}

void environment_write_private(struct schema *schema, const char *folder) {
  if (!schema->private.count)
    return;
  struct shape *payload = shape_structure(&schema->pool);
  shape_insert(payload,
               shape_number(&schema->pool, PROCESS_INDEX_FIELD, 32, FROM_GIVEN, GIVEN_PROCESS),
               NULL);
  for (int i = 0; i < PRIVATE_NAMES; i++)
    shape_insert(payload, shape_string(&schema->pool, private_names[i], GIVEN_PRIVATE + i), NULL);
  struct out_stream stream = {.schema = schema,
                              .stream_class = schema_private_stream(schema, payload),
                              .path = path_join(folder, PRIVATE_FILE)};
  stream_start_own_packet(&stream, schema->first_time);
  DICT_EACH(const struct private_entries, entries, schema->private) {
    struct encoder encoder = {0};
    encoder.given[GIVEN_PROCESS].u = *(const uint32_t *)dict_key(entries);
    for (int i = 0; i < PRIVATE_NAMES; i++)
      encoder.given[GIVEN_PRIVATE + i] =
          entries->values[i].count ? entries->values[i] : (struct ctfread_value){.text = ""};
    stream_add_own_event(&stream, &encoder);
  }
  stream_close(&stream);
}

void environment_clear(struct schema *schema) {
  schema->env = schema->last_entry = NULL;
  dict_free(&schema->private);
  schema->private = (struct dict){0};
}
