/* Makes the name of an event out of a function's __PRETTY_FUNCTION__. */
#pragma once

#include "common/base/text.h"

/* Appends at most `most` bytes of the qualified name, without return type, parameters and template
 * arguments. An operator is spelled in words: `Key::operator_less`. */
void function_name_add(struct text *out, const char *pretty, size_t most);
