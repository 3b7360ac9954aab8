/* Applies the rules of -e to events that are read. */
#pragma once

#include "ctfread.h"

struct filter;
struct symbol_flags;

/* Exits with a message where the text is not a list of rules. The rest is what the command's
 * reader is opened with, since a condition on a scope takes a second one. */
struct filter *filter_new(const char *text, const char *path, const char *key_file, unsigned flags,
                          const struct symbol_flags *symbols);
void filter_free(struct filter *filter);
/* Call it after each ctfread_refresh(). `filter` may be NULL. */
void filter_refresh(struct filter *filter);

/* Warns of rules that match no event. Exits if a condition names a field that does not exist. */
void filter_check(const struct filter *filter, const struct ctfread *reader);

bool filter_accepts(struct filter *filter, const struct ctfread_item *event);
