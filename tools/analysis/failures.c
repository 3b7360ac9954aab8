/* Failed calls, summed by what they were aimed at and by their error. */
#include <dlfcn.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>

#include "common/format/constants.h"
#include "tools/analysis/handlers.h"

/* The loader gives its reason to dlerror() alone. */
enum { NOT_LOADED = INT_MIN };

struct failure_key {
  const char *path; /* A lasting text. */
  intptr_t error;   /* An errno, an EAI_* (below 0), or NOT_LOADED. */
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

/* With RTLD_NOLOAD, it only asks. */
void on_load(struct analysis *analysis, struct event *event) {
  if (value_of(event, F_handle) && !number(event, F_handle) &&
      !(number(event, F_flags) & RTLD_NOLOAD))
    failure_add(analysis, event, event->info->name, lasting_text(analysis, value_of(event, F_path)),
                NOT_LOADED);
}

void on_look_up(struct analysis *analysis, struct event *event) {
  int64_t error = integer(event, F_error) ?: integer(event, F_ret);
  if (error)
    failure_add(analysis, event, event->info->name,
                analysis_text(analysis, "%s%s%s", lasting_text(analysis, value_of(event, F_node)),
                              text_of(event, F_service) ? ":" : "",
                              lasting_text(analysis, value_of(event, F_service))),
                (int)error);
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
    int error = (int)key.error;
    const char *message = error == NOT_LOADED ? "Cannot be loaded; dlerror() has the reason"
                          : error < 0         ? gai_strerror(error)
                                              : strerror(error);
    char name[VALUE_NAME_SIZE] = "not loaded";
    if (error != NOT_LOADED &&
        !name_of_value(name, error < 0 ? LIBC_MEANS_LOOKUP_ERROR : LIBC_MEANS_ERRNO,
                       MACHINE_UNKNOWN, error))
      snprintf(name, sizeof name, "%d", error);
    ADD_ROW(table, number_cell(failure->count), text_cell(analysis_text(analysis, "%s", name)),
            id_cell(error), text_cell(analysis_text(analysis, "%s", message)),
            text_cell(failure->calls), text_cell(key.path), stack_cell(failure->stack));
    table_tag(table, failure);
  }
}
