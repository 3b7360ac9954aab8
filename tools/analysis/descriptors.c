/* A process's table of descriptors. Calls are stamped when they return, so another thread may close
 * or reuse a number during one; each slot therefore remembers when it changed, and what it was. */
#include "tools/analysis/descriptors.h"

#include <stdlib.h>

#include "tools/util/message.h"

enum {
  DESCRIPTOR_LIMIT = 1 << 20, /* The kernel's own, by default. */
  LATE_CLOSES_MAX = 1024,
};

/* One lifetime of a number. */
struct tenure {
  struct file *file;
  int64_t opened_ns, closed_ns;
  const struct thread *opener; /* NULL if no call of this process made it anew. */
};

struct descriptor {
  struct tenure now, earlier;
  int64_t family;       /* Equal in copies of one descriptor; 0 if it has none. */
  struct file *unknown; /* What stands for it while it has no name. */
  struct exchange *exchange;
  const struct stack *opened_by;
  bool blocks, is_own;
};

/* A lifetime whose number was given out again before its close had returned. */
struct late_close {
  int64_t fd;
  struct tenure tenure;
  const struct thread *next_opener;
};

static struct descriptor *slot_of(const struct descriptors *table, int64_t fd) {
  return (uint64_t)fd < table->count && table->slots[fd].now.file ? &table->slots[fd] : NULL;
}

struct file *descriptor_file(const struct descriptors *table, int64_t fd, int64_t since_ns) {
  const struct descriptor *slot = slot_of(table, fd);
  if (!slot || slot->now.closed_ns <= since_ns)
    return NULL;
  if (slot->now.opened_ns <= since_ns || !slot->earlier.file || slot->earlier.closed_ns <= since_ns)
    return slot->now.file;
  return slot->earlier.opened_ns <= since_ns ? slot->earlier.file : NULL;
}

struct file *descriptor_last_file(const struct descriptors *table, int64_t fd) {
  const struct descriptor *slot = slot_of(table, fd);
  return slot ? slot->now.file : NULL;
}

struct file **descriptor_stand_in(struct descriptors *table, int64_t fd) {
  return (uint64_t)fd < DESCRIPTOR_LIMIT ? &GROWN(table->slots, table->count, (size_t)fd).unknown
                                         : NULL;
}

void descriptor_replace(struct descriptors *table, int64_t fd, struct file *file, int64_t now_ns) {
  if ((uint64_t)fd >= DESCRIPTOR_LIMIT || table->is_unknown)
    return;
  struct descriptor *slot = &GROWN(table->slots, table->count, (size_t)fd);
  slot->earlier = slot->now;
  if (slot->earlier.closed_ns > now_ns)
    slot->earlier.closed_ns = now_ns;
  slot->now = (struct tenure){file, now_ns, INT64_MAX, NULL};
  slot->family = 0;
  slot->exchange = NULL;
  slot->blocks = slot->is_own = false;
}

static void drop_late_close(struct descriptors *table, size_t index) {
  memmove(table->late + index, table->late + index + 1,
          (--table->late_count - index) * sizeof *table->late);
}

void descriptor_open(struct descriptors *table, int64_t fd, struct file *file,
                     const struct thread *opener, int64_t now_ns) {
  struct descriptor *slot = slot_of(table, fd);
  bool seems_open = slot && slot->now.closed_ns == INT64_MAX;
  descriptor_replace(table, fd, file, now_ns);
  if (seems_open) {
    if (table->late_count == LATE_CLOSES_MAX)
      drop_late_close(table, 0);
    GROWN(table->late, table->late_capacity, table->late_count) =
        (struct late_close){fd, slot->earlier, opener};
    table->late_count++;
  }
  if ((slot = slot_of(table, fd)))
    slot->now.opener = opener;
}

void descriptor_copy(struct descriptors *table, int64_t from, int64_t to, struct file *file,
                     const struct thread *opener, int64_t now_ns) {
  if (from == to)
    return;
  if (opener)
    descriptor_open(table, to, file, opener, now_ns);
  else
    descriptor_replace(table, to, file, now_ns);
  struct descriptor *original = slot_of(table, from), *copy = slot_of(table, to);
  if (original && copy) {
    if (!original->family)
      original->family = ++table->families;
    copy->family = original->family;
    copy->blocks = original->blocks;
  }
}

void descriptor_set_opened_by(struct descriptors *table, int64_t fd, const struct stack *stack) {
  struct descriptor *slot = slot_of(table, fd);
  if (slot) {
    slot->is_own = true;
    slot->opened_by = stack;
  }
}

struct file *descriptor_left_open(const struct descriptors *table, int64_t fd,
                                  const struct stack **opened_by) {
  const struct descriptor *slot = slot_of(table, fd);
  if (!slot || !slot->is_own || slot->now.closed_ns != INT64_MAX)
    return NULL;
  *opened_by = slot->opened_by;
  return slot->now.file;
}

struct exchange **descriptor_exchange(struct descriptors *table, int64_t fd) {
  struct descriptor *slot = slot_of(table, fd);
  return slot ? &slot->exchange : NULL;
}

bool descriptor_blocks(const struct descriptors *table, int64_t fd) {
  const struct descriptor *slot = slot_of(table, fd);
  return slot && slot->blocks;
}

void descriptor_set_blocking(struct descriptors *table, int64_t fd, bool blocks) {
  struct descriptor *slot = slot_of(table, fd);
  if (!slot || slot->blocks == blocks)
    return;
  slot->blocks = blocks;
  for (size_t i = 0; slot->family && i < table->count; i++)
    if (table->slots[i].family == slot->family)
      table->slots[i].blocks = blocks;
}

void descriptor_rename(struct descriptors *table, int64_t fd, struct file *file) {
  struct descriptor *slot = slot_of(table, fd);
  if (!slot || slot->now.closed_ns != INT64_MAX) {
    descriptor_replace(table, fd, file, INT64_MIN);
    return;
  }
  slot->now.file = file;
  for (size_t i = 0; slot->family && i < table->count; i++)
    if (table->slots[i].family == slot->family)
      table->slots[i].now.file = file;
}

/* A thread may be held up for any time between a call and its stamp, so durations settle nothing.
 * But its close cannot be of a lifetime that ended before its previous call returned. */
struct file *descriptor_close(struct descriptors *table, int64_t fd, const struct thread *closer,
                              int64_t previous_ns, int64_t now_ns) {
  struct descriptor *slot = slot_of(table, fd);
  bool is_open = slot && slot->now.closed_ns == INT64_MAX;
  size_t found = SIZE_MAX;
  for (size_t i = table->late_count; i-- > 0 && table->late[i].tenure.closed_ns >= previous_ns;) {
    const struct late_close *late = &table->late[i];
    if (late->fd != fd || late->next_opener == closer)
      continue;
    found = i;
    if (late->tenure.opener == closer)
      break;
  }
  if (found != SIZE_MAX && !(is_open && slot->now.opener == closer)) {
    struct file *file = table->late[found].tenure.file;
    drop_late_close(table, found);
    return file;
  }
  if (!is_open)
    return NULL;
  slot->now.closed_ns = now_ns;
  return slot->now.file;
}

void descriptors_close(struct descriptors *table, uint64_t first, uint64_t last, int64_t since_ns,
                       int64_t now_ns) {
  for (uint64_t fd = first; fd <= last && fd < table->count; fd++) {
    struct tenure *tenure = &table->slots[fd].now;
    if (tenure->opened_ns <= since_ns && tenure->closed_ns > now_ns)
      tenure->closed_ns = now_ns;
  }
}

void descriptors_inherit(struct descriptors *child, const struct descriptors *parent,
                         int64_t since_ns) {
  *child = (struct descriptors){
      .count = parent->count, .families = parent->families, .cwd = parent->cwd};
  child->slots = must_have(calloc(parent->count + 1, sizeof *child->slots));
  for (size_t fd = 0; fd < parent->count; fd++)
    child->slots[fd] = (struct descriptor){
        .now = {descriptor_file(parent, fd, since_ns), INT64_MIN, INT64_MAX, NULL},
        .family = parent->slots[fd].family,
        .blocks = parent->slots[fd].blocks};
}

void descriptors_forget(struct descriptors *table) {
  if (!table->is_unknown)
    descriptors_free(table);
  table->cwd = NULL;
  table->is_unknown = true;
}

void descriptors_renew(struct descriptors *table) {
  table->is_unknown = false;
  table->late_count = 0;
  for (size_t fd = 0; fd < table->count; fd++) {
    table->slots[fd].unknown = NULL;
    table->slots[fd].exchange = NULL;
    table->slots[fd].is_own = false;
  }
}

void descriptors_free(struct descriptors *table) {
  free(table->slots);
  free(table->late);
  *table = (struct descriptors){0};
}
