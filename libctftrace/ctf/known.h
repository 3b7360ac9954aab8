/* Shows event descriptions to a check of rules. */
#pragma once

#include "common/format/ids.h"
#include "common/rules/rules_check.h"
#include "libctftrace/ctf/description.h"

/* What a condition may name beside an event's own fields, as it may in a trace that has them. */
enum context_name {
  NAMED_PID,
  NAMED_VPID,
  NAMED_TID,
  NAMED_VTID,
  NAMED_THREAD_NAME,
  NAMED_CPU,
  NAMED_PAYLOAD_SIZE,
  NAMED_MISSING,
  NAMED_ASYNC_ID,
  CONTEXT_NAMES,
};

static inline const char *context_name(enum context_name which) {
  static const char names[CONTEXT_NAMES][16] = {"pid",          "vpid",        "tid",
                                                "vtid",         "thread_name", "cpu",
                                                "payload_size", MISSING_FIELD, ASYNC_ID_FIELD};
  return names[which];
}

static inline void known_field(const char *name, enum field_holds holds, struct bounds labels,
                               void *check) {
  rules_check_field(check, name, holds);
  for (struct label label; holds == HOLDS_LABEL && label_next(&labels, &label);)
    rules_check_label(check, name, (struct span){label.text.at, bounds_size(label.text)});
}

/* A visitor of descriptions and outlines; `check` is a struct rules_check. */
static inline void known_event(const char *description, void *check) {
  char name[DESCRIPTION_MAX_NAME];
  description_name(description, name);
  rules_check_event(check, name, description_kind(description));
  description_fields(description, known_field, check);
  for (int i = 0; i < CONTEXT_NAMES; i++)
    if (i != NAMED_ASYNC_ID || description_kind(description) >= CTFTRACE_CLASS_ASYNC_BEGIN)
      rules_check_context(check, context_name(i),
                          i == NAMED_THREAD_NAME ? HOLDS_TEXT : HOLDS_NUMBER);
}
