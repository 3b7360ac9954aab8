/* The fields of a step as one text, with a line for each: its name, a tab, and its value. */
#pragma once

#include "tools/analysis/observer.h"
#include "tools/input/machines.h"

struct field_texts {
  struct output draft;
  struct machines machines;
  struct map meanings; /* By class and member. */
};

void field_texts_open(struct field_texts *texts);
void field_texts_close(struct field_texts *texts);

/* Each gives a text to be freed, or NULL if there are no fields. The first is for keep(). */
char *text_of_payload(struct field_texts *texts, const struct ctfread_value *payload);
char *text_of_fields(struct field_texts *texts, const struct step *step);
