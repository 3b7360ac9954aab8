/* Prints what the table of libc events says of each name that it is given, one line each. */
#include <stdio.h>

#include "common/format/libc.h"

static const char *word_for(enum libc_meaning meaning) {
  return meaning == LIBC_MEANS_ERRNO    ? "=errno"
         : meaning == LIBC_MEANS_PATH   ? "=path"
         : meaning == LIBC_MEANS_NEW_FD ? "=new_fd"
                                        : "";
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    const struct libc_event *event = libc_event_named(argv[i]);
    fputs(event ? event->name : "none", stdout);
    for (const struct libc_field *field = event ? event->fields : NULL; field && field->name;
         field++)
      printf(" %s%s", field->name, word_for(field->meaning));
    putchar('\n');
  }
  return 0;
}
