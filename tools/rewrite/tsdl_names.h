/* The names that TSDL allows. */
#pragma once

#include "libctfread/model/pool.h"

#include <stdbool.h>

/* Letters, digits and underscores: what a name may be once an underscore stands before it. */
bool is_word(const char *name);

/* Whether TSDL takes it as it is, as a clock's name; or, with dots, as an attribute's. */
bool is_identifier(const char *name);
bool is_attribute_name(const char *name);

/* A word as the name of a field. Readers strip one underscore, so it gets one where it would lose
 * its own, or be taken for a keyword or for one of our types. */
const char *tsdl_field_name(struct pool *pool, const char *word);

char *joined(struct pool *pool, const char *first, const char *second, const char *third);
