/* A decoded value as text for people, and as JSON. */
#ifndef TOOLS_CLI_VALUE_H
#define TOOLS_CLI_VALUE_H

#include "ctfread.h"
#include "tools/util/output.h"

/* 7, 0x1f, "text", listen(1), [1, 2], {addr=1 port=2}, null */
void out_text_value(struct output *out, const struct ctfread_value *value);

/* An enumeration is its number, a variant an object with one key, and a blob an array. */
void out_json_value(struct output *out, const struct ctfread_value *value);

#endif
