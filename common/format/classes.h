/* How a trace spells an event class's kind and level.
 *
 *   loglevel = 4;
 *   model.emf.uri = "ctftrace:log?file=net.c&line=12&format=retry%20%25d";
 *
 * The URI is the only free attribute that stock readers take without a warning. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CLASS_URI "ctftrace:"
#define CLASS_FILE "file"
#define CLASS_LINE "line"
#define CLASS_FORMAT "format"

/* Where babeltrace2 keeps the two in CTF 2. */
#define CLASS_ATTRIBUTES "babeltrace.org,2020"
#define CLASS_LEVEL_ATTRIBUTE "log-level"
#define CLASS_URI_ATTRIBUTE "emf-uri"

/* The name of a kind, as both ctftrace_class_kind and ctfread_class_kind number them; NULL for an
 * undeclared or unknown one. */
enum { CLASS_LAST_KIND = 9 };
static inline const char *class_kind_name(unsigned kind) {
  static const char names[CLASS_LAST_KIND + 1][12] = {
      "",      "instant", "counter",     "log",         "flow",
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

enum { LEVEL_ERROR = 3, LEVEL_WARNING = 4, LEVEL_INFO = 6, LEVEL_DEBUG = 14 };

/* One of those four, which an event may declare; or 0. */
#define LEVEL_NAMES "error, warning, info or debug"
static inline unsigned level_by_name(const char *name, size_t length) {
  static const uint8_t levels[] = {LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_DEBUG};
  for (size_t i = 0; i < sizeof levels; i++) {
    const char *known = level_name(levels[i]);
    size_t same = 0;
    while (same < length && (name[same] | 32) == known[same])
      same++;
    if (same == length && !known[same])
      return levels[i];
  }
  return 0;
}
