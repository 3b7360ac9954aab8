/* The name by which `print` shows a function and rules pick it. The traced program and the command
 * both work it out here, so that they agree. It needs no malloc, and little stack. */
#pragma once

#include <stdbool.h>

enum { FUNCTION_NAME_SIZE = 256 };

/* A C++ symbol gives its qualified name, with no parameters or template arguments, such as
 * "json::Parser::parse". Any other stays as it is, but for a compiler's or linker's suffix. */
void function_name_of(const char *symbol, char name[FUNCTION_NAME_SIZE]);

/* Of two symbols at one address, whether the first is the one to go by. */
bool symbol_is_plainer(const char *symbol, const char *other);
