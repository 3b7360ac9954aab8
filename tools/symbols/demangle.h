/* Turns the symbols of C++ and Rust into the names that their source has. */
#pragma once

#include <stdbool.h>

/* A text from malloc, without a version (@GLIBC_2.2) or the suffix of a compiler's clone (.part.0).
 * A name that is too long, or takes too long, is cut and ends in "...". */
char *demangle(const char *symbol, bool *is_rust);

static inline bool is_mangled(const char *symbol) {
  return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
