/* Lines on standard error, and memory whose lack ends the command. */
#include "tools/util/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/util/character.h"
#include "tools/util/progress.h"

static void say(const char *prefix, const char *format, va_list list) {
  char text[8192], line[4 * sizeof text + 32], *end = stpcpy(line, prefix); /* At worst \xff. */
  vsnprintf(text, sizeof text, format, list);
  for (size_t at = 0, length = strlen(text); at < length;)
    at += escape_character(&end, (const uint8_t *)text + at, length - at, STYLE_SAFE);
  *end++ = '\n';
  progress_clear();
  fwrite(line, 1, end - line, stderr);
}

void complain(const char *format, ...) {
  va_list list;
  va_start(list, format);
  say("ctftrace: ", format, list);
  va_end(list);
}

void warning(const char *format, ...) {
  va_list list;
  va_start(list, format);
  say("ctftrace: warning: ", format, list);
  va_end(list);
}

void die(int status, const char *format, ...) {
  va_list list;
  va_start(list, format);
  say("ctftrace: ", format, list);
  va_end(list);
  exit(status);
}

void *must_have(void *memory) {
  if (memory)
    return memory;
  fputs("ctftrace: out of memory\n", stderr);
  exit(EXIT_FAILED);
}

char *formatted(const char *format, ...) {
  char *text;
  va_list list;
  va_start(list, format);
  int length = vasprintf(&text, format, list);
  va_end(list);
  return must_have(length < 0 ? NULL : text);
}

void *grow_to_hold(void *array, size_t *count, size_t index, size_t item_size) {
  if (index < *count)
    return array;
  size_t larger = index + *count / 2 + 1;
  char *items = must_have(reallocarray(array, larger, item_size));
  memset(items + *count * item_size, 0, (larger - *count) * item_size);
  *count = larger;
  return items;
}
