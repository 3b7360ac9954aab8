/* Finds the machine of a trace; see machines.h. */
#include "tools/input/machines.h"

#include <string.h>

#include "common/base/text.h"
#include "common/format/constants.h"
#include "common/format/environment.h"
#include "common/format/ids.h"
#include "tools/util/trace_values.h"

static unsigned marked_on(const struct ctfread_trace *trace) {
  const struct ctfread_value *name = ctfread_trace_env(trace, ENV_MACHINE);
  return is_string(name) ? machine_named(name->text) : 0;
}

static bool has_unmarked_calls(const struct ctfread *reader) {
  for (size_t i = 0; i < ctfread_class_count(reader); i++) {
    const struct ctfread_class *event_class = ctfread_class_at(reader, i);
    if (starts_with(ctfread_class_name(event_class), "libc_") &&
        !marked_on(ctfread_class_trace(event_class)))
      return true;
  }
  return false;
}

void machines_find(struct machines *machines, struct ctfread *reader) {
  if (!has_unmarked_calls(reader))
    return;
  ctfread_survey(reader);
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    bool is_module = item->kind == CTFREAD_EVENT && !strcmp(item->name, MODULE_EVENT);
    const struct ctfread_value *path = is_module ? ctfread_field(item, "path") : NULL;
    if (is_string(path) && !marked_on(item->trace))
      machines->of_unmarked |= machine_of_linker(path->text, path->count);
  }
  ctfread_seek(reader, INT64_MIN, INT64_MAX);
}

unsigned machine_of(struct machines *machines, const struct ctfread_trace *trace) {
  if (trace != machines->last)
    machines->of_last = marked_on(trace) ?: machines->of_unmarked ?: MACHINE_UNKNOWN;
  machines->last = trace;
  return machines->of_last;
}
