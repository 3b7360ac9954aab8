/* Holds a list of rules against the events that exist, to catch misspelt names. */
#pragma once

#include "common/base/values.h"
#include "common/rules/rules.h"

/* Starts the name of an event that stands for every scope of TRACE_FUNCTION. */
#define FUNCTION_PROVIDER "function:"
#define ANY_FUNCTION FUNCTION_PROVIDER "*"

struct nearest_name {
  bool exact;
  uint8_t distance;
  char name[94];
};

enum field_holds {
  HOLDS_ANYTHING,
  HOLDS_NUMBER,
  HOLDS_TEXT,
  HOLDS_LABEL,        /* Each of them follows. */
  HOLDS_UNSEEN_LABEL, /* An outline of an event lacks them. */
};

/* All zeros but for `rules` is a check that has seen nothing. */
struct rules_check {
  const struct rules *rules;
  uint64_t matching; /* The rules that match the event at hand. */
  uint64_t on_logs;  /* The rules that match some log line. */
  struct nearest_name event[RULES_MAX], field[RULES_MAX_NODES];
  char event_name[64]; /* Of the event at hand, or its start. */
  /* Whether the field can equal what it is compared with in some event. For the events where it
   * cannot: a bit for each meaning that libc gives it, and what it holds where it has none. */
  struct {
    bool fits;
    uint8_t holds; /* enum field_holds */
    uint64_t misfits[4];
    struct nearest_name label;
  } literal[RULES_MAX_NODES];
};

/* False for lists such as `*`, in which nothing can be misspelt. */
bool rules_need_checking(const struct rules *rules);

/* Each event that exists, followed by each of its fields: "size", or "peer.*" for any inside. */
void rules_check_event(struct rules_check *check, const char *name, unsigned kind);
void rules_check_field(struct rules_check *check, const char *name, enum field_holds holds);
void rules_check_label(struct rules_check *check, const char *field, struct span label);
/* The same for a field that every event has, and that is no likely cause of a slip. */
void rules_check_context(struct rules_check *check, const char *name, enum field_holds holds);

/* Logs a line, which starts with `source`, for each rule that matches no event and each field or
 * value that no matched event has. Returns false if there was one of those two. */
bool rules_check_report(const struct rules_check *check, const char *source);
/* The fields alone. */
bool rules_check_fields(const struct rules_check *check, const char *source);
