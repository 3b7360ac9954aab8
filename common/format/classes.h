/* How a trace spells an event class's kind and level.
 *
 *   loglevel = 4;
 *   model.emf.uri = "ctftrace:log?file=net.c&line=12&format=retry%20%25d";
 *
 * The URI is the only free attribute that stock readers take without a warning. */
#pragma once

#include <ctftrace/declaration.h>
#include <stddef.h>
#include <string.h>

#define CLASS_URI "ctftrace:"
#define CLASS_FILE "file"
#define CLASS_LINE "line"
#define CLASS_FORMAT "format"

/* Where babeltrace2 keeps the two in CTF 2. */
#define CLASS_ATTRIBUTES "babeltrace.org,2020"
#define CLASS_LEVEL_ATTRIBUTE "log-level"
#define CLASS_URI_ATTRIBUTE "emf-uri"

/* The name of an enum ctftrace_class_kind; NULL for an undeclared or unknown one. */
static inline const char *class_kind_name(unsigned kind) {
  static const char names[][12] = {"",      "instant", "counter",     "log",         "flow",
                                   "begin", "end",     "named_begin", "async_begin", "async_end"};
  return kind && kind < sizeof names / sizeof *names ? names[kind] : NULL;
}

/* The name of any of CTF's levels; NULL for another number. */
static inline const char *level_name(int64_t level) {
  static const char names[][15] = {
      "emergency",    "alert",      "critical",       "error",         "warning",
      "notice",       "info",       "debug:system",   "debug:program", "debug:process",
      "debug:module", "debug:unit", "debug:function", "debug:line",    "debug"};
  return (uint64_t)level < sizeof names / sizeof *names ? names[level] : NULL;
}

/* One of the four levels that an event may declare, or 0. */
#define LEVEL_NAMES "error, warning, info or debug"
static inline unsigned level_by_name(const char *name, size_t length) {
  static const uint8_t levels[] = {CTFTRACE_LEVEL_error, CTFTRACE_LEVEL_warning,
                                   CTFTRACE_LEVEL_info, CTFTRACE_LEVEL_debug};
  for (size_t i = 0; i < sizeof levels; i++)
    if (strlen(level_name(levels[i])) == length && !memcmp(level_name(levels[i]), name, length))
      return levels[i];
  return 0;
}
