/* Names the descriptors in each event, for `print`. It runs only the part of the analysis that
 * follows descriptors, so after a gap one has its right name or none. */
#pragma once

#include "ctfread.h"

#define DESCRIPTOR_READER_FLAGS (CTFREAD_WITH_PACKETS | CTFREAD_WITH_GAPS)

enum { NAMED_FIELDS = 16 };

/* The path or peer for each of the first fields of a payload, or NULL. */
struct field_files {
  const char *of[NAMED_FIELDS];
};

struct descriptor_names;

/* Its first member: the classes that are known to be of no concern to it. */
struct idle_classes {
  bool *is_idle;
  size_t count;
};

bool class_has_descriptors(const struct ctfread_class *event_class);

/* The caller then surveys the reader for its analysis. One that `follows` cannot be surveyed, so
 * there a process has no names from its first gap on. */
struct descriptor_names *descriptor_names_new(struct ctfread *reader, bool follows);
struct analysis *descriptor_names_analysis(struct descriptor_names *names);
void descriptor_names_free(struct descriptor_names *names);

/* The slow path of the next. */
const struct field_files *descriptor_names_look(struct descriptor_names *names,
                                                const struct ctfread_item *item);

/* Takes every item, picked or not. The result, which may be NULL, lasts until the next call. */
static inline const struct field_files *descriptor_names_take(struct descriptor_names *names,
                                                              const struct ctfread_item *item) {
  const struct idle_classes *idle = (const void *)names;
  return item->kind == CTFREAD_EVENT && item->class_index < idle->count &&
                 idle->is_idle[item->class_index]
             ? NULL
             : descriptor_names_look(names, item);
}
