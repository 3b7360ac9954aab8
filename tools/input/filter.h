/* Applies the rules of -e to events that are read. */
#pragma once

#include "tools/input/machines.h"

struct filter;
struct symbol_flags;

/* Exits with a message where the text is not a list of rules. The rest is what the command's
 * reader is opened with, since a condition on a scope takes a second one. */
struct filter *filter_new(const char *text, const char *path, const char *key_file, unsigned flags,
                          const struct symbol_flags *symbols, struct machines *machines);
void filter_free(struct filter *filter);
/* Call it after each ctfread_refresh(). `filter` may be NULL. */
void filter_refresh(struct filter *filter);

/* For going on with another reader. */
void filter_forget_classes(struct filter *filter);

/* Warns of rules that match no event. Exits if a condition names a field that does not exist. */
void filter_check(const struct filter *filter, const struct ctfread *reader);

/* False where no event of the class can be accepted. */
bool filter_may_accept(const struct filter *filter, const struct ctfread_class *event_class);
bool filter_accepts(struct filter *filter, const struct ctfread_item *event);
