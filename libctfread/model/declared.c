/* Takes a class's kind, and a log line's file, line and format, out of its URI. */
#include <ctype.h>
#include <stdlib.h>

#include "common/format/classes.h"
#include "libctfread/model/builder.h"

_Static_assert((int)CTFREAD_ASYNC_END == CLASS_LAST_KIND, "each kind has a name");

/* The decoded value of `key` in "?key=value&key=value", or NULL. */
static const char *query_value(struct builder *builder, const char *query, const char *key) {
  size_t length = strlen(key);
  while (*query && (strncmp(query + 1, key, length) != 0 || query[1 + length] != '='))
    query = strchrnul(query + 1, '&');
  if (!*query)
    return NULL;
  const char *at = query + length + 2, *end = strchrnul(at, '&');
  char *value = build_take(builder, end - at + 1), *to = value;
  while (at < end)
    if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
      *to++ = (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16);
      at += 3;
    } else {
      *to++ = *at++;
    }
  return value;
}

void build_declared(struct builder *builder, struct ctfread_class *event_class) {
  const char *uri = event_class->emf_uri;
  if (!uri || strncmp(uri, CLASS_URI, strlen(CLASS_URI)) != 0)
    return;
  const char *name = uri + strlen(CLASS_URI), *query = strchrnul(name, '?'), *known;
  /* A kind of a later version is still declared: its name must not make it a scope. */
  event_class->kind = CTFREAD_INSTANT;
  for (unsigned kind = 1; (known = class_kind_name(kind)); kind++)
    if (strlen(known) == (size_t)(query - name) && !memcmp(known, name, query - name))
      event_class->kind = kind;
  event_class->file = query_value(builder, query, CLASS_FILE);
  event_class->format = query_value(builder, query, CLASS_FORMAT);
  event_class->file_line = strtoul(query_value(builder, query, CLASS_LINE) ?: "", NULL, 10);
}
