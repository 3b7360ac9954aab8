/* Holds a list of rules against the events that exist, to catch misspelt names. */
#pragma once

#include "common/rules/rules.h"

/* Starts the name of an event that stands for every scope of TRACE_FUNCTION. */
#define FUNCTION_PROVIDER "function:"
#define ANY_FUNCTION FUNCTION_PROVIDER "*"

struct nearest_name {
  bool exact;
  uint8_t distance;
  char name[94];
};

/* All zeros but for `rules` is a check that has seen nothing. */
struct rules_check {
  const struct rules *rules;
  uint64_t matching; /* The rules that match the event at hand. */
  uint64_t on_logs;  /* The rules that match some log line. */
  struct nearest_name event[RULES_MAX], field[RULES_MAX_NODES];
  char event_name[64]; /* Of the event at hand, or its start. */
  /* For a field that is compared with a text: whether it can equal that in some event; and a bit
   * for each meaning that it has in the events where it is a number that cannot. */
  struct {
    bool fits;
    uint64_t misfits[4];
  } literal[RULES_MAX_NODES];
};

/* False for lists such as `*`, in which nothing can be misspelt. */
bool rules_need_checking(const struct rules *rules);

/* Each event that exists, followed by each of its fields: "size", or "peer.*" for any inside. */
void rules_check_event(struct rules_check *check, const char *name, unsigned kind);
void rules_check_field(struct rules_check *check, const char *name);
/* The same for a field that every event has, and that is no likely cause of a slip. */
void rules_check_context(struct rules_check *check, const char *name);

/* Logs a line, which starts with `source`, for each rule that matches no event and each field or
 * constant that no matched event has. Returns false if there was one of those two. */
bool rules_check_report(const struct rules_check *check, const char *source);
/* The fields alone. */
bool rules_check_fields(const struct rules_check *check, const char *source);
