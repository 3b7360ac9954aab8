/* Matches a process against a list; see selection.h. */
#include "tools/util/selection.h"

#include <stdio.h>
#include <string.h>

#include "common/base/values.h"
#include "tools/util/message.h"

static bool equals(struct span span, const char *text) {
  return strlen(text) == span.length && !memcmp(text, span.at, span.length);
}

bool selects_process(const char *list, int64_t pid, const char *name) {
  if (!list)
    return true;
  char number[24];
  snprintf(number, sizeof number, "%lld", (long long)pid);
  struct span rest = span_of(list), item;
  while (span_next_item(&rest, &item))
    if (equals(item, number) || equals(item, name))
      return true;
  return false;
}

void no_such_process(const char *list) {
  die(EXIT_USAGE, "--process %s: no such process in this trace; `ctftrace info` lists them", list);
}
