/* A process's table of descriptors. Calls are stamped when they return, so another thread may close
 * or reuse a number during one; each slot therefore remembers when it changed, and what it was. */
#include <stdlib.h>

#include "tools/analysis/event.h"
#include "tools/util/message.h"

enum { DESCRIPTOR_LIMIT = 1 << 20 }; /* The kernel's own, by default. */

struct descriptor {
  struct file *file, *earlier;
  int64_t opened_ns, closed_ns;
  int64_t family; /* Equal in copies of one descriptor; 0 if it has none. */
};

static struct descriptor *slot_of(const struct descriptors *table, int64_t fd) {
  return (uint64_t)fd < table->count && table->slots[fd].file ? &table->slots[fd] : NULL;
}

struct file *descriptor_file(const struct descriptors *table, int64_t fd, int64_t since_ns) {
  const struct descriptor *slot = slot_of(table, fd);
  if (!slot || slot->closed_ns <= since_ns)
    return NULL;
  return slot->opened_ns > since_ns && slot->earlier ? slot->earlier : slot->file;
}

struct file *descriptor_last_file(const struct descriptors *table, int64_t fd) {
  const struct descriptor *slot = slot_of(table, fd);
  return slot ? slot->file : NULL;
}

void descriptor_open(struct descriptors *table, int64_t fd, struct file *file, int64_t now_ns) {
  if ((uint64_t)fd >= DESCRIPTOR_LIMIT)
    return;
  table->slots = grow_to_hold(table->slots, &table->count, fd, sizeof *table->slots);
  table->slots[fd] = (struct descriptor){file, table->slots[fd].file, now_ns, INT64_MAX, 0};
}

void descriptor_copy(struct descriptors *table, int64_t from, int64_t to, int64_t now_ns) {
  if (from == to)
    return;
  descriptor_open(table, to, descriptor_file(table, from, now_ns), now_ns);
  struct descriptor *original = slot_of(table, from), *copy = slot_of(table, to);
  if (original && copy) {
    if (!original->family)
      original->family = ++table->families;
    copy->family = original->family;
  }
}

void descriptor_rename(struct descriptors *table, int64_t fd, struct file *file) {
  struct descriptor *slot = slot_of(table, fd);
  if (!slot || slot->closed_ns != INT64_MAX) {
    descriptor_open(table, fd, file, INT64_MIN);
    return;
  }
  slot->file = file;
  for (size_t i = 0; slot->family && i < table->count; i++)
    if (table->slots[i].family == slot->family)
      table->slots[i].file = file;
}

void descriptors_close(struct descriptors *table, uint64_t first, uint64_t last, int64_t since_ns,
                       int64_t now_ns) {
  for (uint64_t fd = first; fd <= last && fd < table->count; fd++) {
    struct descriptor *slot = &table->slots[fd];
    if (slot->opened_ns <= since_ns && slot->closed_ns > now_ns)
      slot->closed_ns = now_ns;
  }
}

void descriptors_inherit(struct descriptors *child, const struct descriptors *parent,
                         int64_t since_ns) {
  *child = *parent;
  child->slots = must_have(calloc(parent->count + 1, sizeof *child->slots));
  for (size_t fd = 0; fd < parent->count; fd++)
    child->slots[fd] = (struct descriptor){descriptor_file(parent, fd, since_ns), NULL, INT64_MIN,
                                           INT64_MAX, parent->slots[fd].family};
}

void descriptors_free(struct descriptors *table) {
  free(table->slots);
  *table = (struct descriptors){0};
}
