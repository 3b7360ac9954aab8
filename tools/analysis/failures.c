/* Failed calls, summed by what they were aimed at and by their error. */
#include <stdio.h>

#include "common/format/constants.h"
#include "tools/analysis/handlers.h"

struct failure_key {
  const char *path; /* A lasting text. */
  intptr_t error;
};

struct failure {
  uint64_t count;
  const char *calls, *last_call; /* "openat, stat" */
  const struct stack *stack;     /* The first. */
};

static bool is_listed(const char *list, const char *name) {
  size_t length = strlen(name);
  for (const char *at = list; (at = strstr(at, name)); at += length)
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ','))
      return true;
  return false;
}

void failure_add(struct analysis *analysis, const struct event *event, const char *call,
                 const char *path, int error) {
  if (!event->counts || !error)
    return;
  struct failure_key key = {dict_string(&analysis->texts, path), error};
  struct failure *failure = dict_get(&analysis->failures, &key, sizeof key, sizeof *failure, NULL);
  if (!failure->count++)
    failure->calls = call;
  else if (call != failure->last_call && !is_listed(failure->calls, call))
    failure->calls = analysis_text(analysis, "%s, %s", failure->calls, call);
  failure->last_call = call;
  ENTER_EVENT(analysis, BREAKDOWN_FAILURES, failure, event, [AMOUNT_COUNT] = 1);
  if (!failure->stack)
    failure->stack = symbols_stack(analysis->symbols, event->item);
}

const struct column failure_columns[] = {
    {"count", "count", CELL_COUNT, IN_TEXT},    {"error", "error", CELL_TEXT, IN_TEXT},
    {"errno", "errno", CELL_ID, IN_JSON_ONLY},  {"message", "message", CELL_TEXT, IN_PAGE},
    {"calls", "calls", CELL_TEXT, IN_TEXT},     {"path", "path", CELL_TEXT, IN_TEXT},
    {"stack", "first in", CELL_STACK, IN_PAGE}, {0},
};

void fill_failures(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct failure, failure, analysis->failures) {
    struct failure_key key;
    memcpy(&key, dict_key(failure), sizeof key);
    const char *message = analysis_text(analysis, "%s", strerror((int)key.error));
    char name[VALUE_NAME_SIZE];
    if (!name_of_value(name, LIBC_MEANS_ERRNO, MACHINE_UNKNOWN, key.error))
      snprintf(name, sizeof name, "%d", (int)key.error);
    ADD_ROW(table, number_cell(failure->count), text_cell(analysis_text(analysis, "%s", name)),
            id_cell(key.error), text_cell(message), text_cell(failure->calls), text_cell(key.path),
            stack_cell(failure->stack));
    table_tag(table, failure);
  }
}
