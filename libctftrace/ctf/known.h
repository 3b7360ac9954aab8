/* Shows event descriptions to a check of rules. */
#pragma once

#include "common/rules/rules_check.h"
#include "libctftrace/ctf/description.h"

static inline void known_field(const char *name, void *check) {
  rules_check_field(check, name);
}

/* A visitor of descriptions and outlines; `check` is a struct rules_check. */
static inline void known_event(const char *description, void *check) {
  char name[DESCRIPTION_MAX_NAME];
  description_name(description, name);
  rules_check_event(check, name);
  description_fields(description, known_field, check);
}
