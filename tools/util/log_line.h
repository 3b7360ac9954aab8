/* Puts a log line's message together, from its class's format and its fields. */
#pragma once

#include "ctfread.h"
#include "tools/util/output.h"

static inline bool is_log_line(const struct ctfread_class *event_class) {
  return ctfread_class_format(event_class);
}

/* Empties `memory`, which is from out_open_memory(), and leaves there what printf would have
 * written in a UTF-8 locale. Returns it as a string, which lasts until `memory` is used again. */
struct ctfread_value log_message(struct output *memory, const struct ctfread_item *event);

/* At most so many bytes of it, for the caller to free. */
char *log_message_copy(const struct ctfread_item *event, size_t most);
