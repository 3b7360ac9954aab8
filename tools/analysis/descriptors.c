/* A process's table of descriptors. Calls are stamped when they return, so another thread may close
 * or reuse a number during one; each slot therefore remembers when it changed, and what it was. */
#include "tools/analysis/descriptors.h"

#include <sched.h>
#include <stdlib.h>

#include "tools/analysis/exchanges.h"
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
  uint64_t inode;              /* Of a pipe or a socket; or 0. */
  int64_t named_ns;            /* When `file` was its name. */
};

struct descriptor {
  struct tenure now, earlier;
  int64_t family;       /* Equal in copies of one descriptor; 0 if it has none. */
  struct file *unknown; /* What stands for it while it has no name. */
  struct exchange *exchange;
  const struct stack *opened_by;
  bool blocks, is_own;
  bool is_unused; /* It came through a fork, and this process has made no call on its exchange. */
  uint8_t socket_type;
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

static const struct tenure *tenure_at(const struct descriptors *table, int64_t fd,
                                      int64_t since_ns) {
  const struct descriptor *slot = slot_of(table, fd);
  if (!slot || slot->now.closed_ns <= since_ns)
    return NULL;
  if (slot->now.opened_ns <= since_ns || !slot->earlier.file || slot->earlier.closed_ns <= since_ns)
    return &slot->now;
  return slot->earlier.opened_ns <= since_ns ? &slot->earlier : NULL;
}

struct file *descriptor_file(const struct descriptors *table, int64_t fd, int64_t since_ns) {
  const struct tenure *tenure = tenure_at(table, fd, since_ns);
  return tenure ? tenure->file : NULL;
}

int64_t descriptor_named_ns(const struct descriptors *table, int64_t fd, int64_t since_ns) {
  const struct tenure *tenure = tenure_at(table, fd, since_ns);
  return tenure ? tenure->named_ns : INT64_MIN;
}

/* `unseen_ns` is as for exchange_leave(). */
static void leave_exchange(struct descriptor *slot, int64_t now_ns, int64_t unseen_ns) {
  if (slot->exchange)
    exchange_leave(slot->exchange, slot->is_unused ? INT64_MIN : now_ns, unseen_ns);
  slot->exchange = NULL;
}

/* What all copies of a descriptor have in common. `copy` has no exchange. */
static void share(struct descriptor *copy, const struct descriptor *original) {
  copy->now.inode = original->now.inode;
  copy->now.named_ns = original->now.named_ns;
  copy->family = original->family;
  copy->blocks = original->blocks;
  copy->socket_type = original->socket_type;
  copy->is_unused = original->is_unused;
  if ((copy->exchange = original->exchange))
    exchange_join(copy->exchange);
}

struct file **descriptor_stand_in(struct descriptors *table, int64_t fd) {
  return (uint64_t)fd < DESCRIPTOR_LIMIT ? &GROWN(table->slots, table->count, (size_t)fd).unknown
                                         : NULL;
}

void descriptor_replace(struct descriptors *table, int64_t fd, struct file *file, int64_t now_ns) {
  if ((uint64_t)fd >= DESCRIPTOR_LIMIT || table->is_unknown || table->untracked & CLONE_FILES)
    return;
  struct descriptor *slot = &GROWN(table->slots, table->count, (size_t)fd);
  slot->earlier = slot->now;
  if (slot->earlier.closed_ns > now_ns)
    slot->earlier.closed_ns = now_ns;
  slot->now = (struct tenure){file, now_ns, INT64_MAX, .named_ns = now_ns};
  leave_exchange(slot, now_ns, INT64_MIN);
  slot->family = slot->socket_type = 0;
  slot->blocks = slot->is_own = slot->is_unused = false;
}

void descriptor_recall(struct descriptors *table, int64_t fd, struct file *file, int64_t named_ns) {
  descriptor_replace(table, fd, file, INT64_MIN);
  struct descriptor *slot = slot_of(table, fd);
  if (slot)
    slot->now.named_ns = named_ns;
}

void descriptor_identify(struct descriptors *table, int64_t fd, uint64_t inode, int socket_type) {
  struct descriptor *slot = slot_of(table, fd);
  if (slot) {
    slot->now.inode = inode;
    slot->socket_type = socket_type;
  }
}

int descriptor_socket_type(const struct descriptors *table, int64_t fd) {
  const struct descriptor *slot = slot_of(table, fd);
  return slot ? slot->socket_type : 0;
}

bool descriptor_recognize(struct descriptors *table, int64_t fd, const char *kind, uint64_t inode) {
  struct descriptor *slot = slot_of(table, fd);
  /* A constructor may have made it before the list was written. */
  if (slot && slot->now.closed_ns == INT64_MAX && inode && slot->now.inode == inode)
    return true;
  const struct map_entry *entry = map_find(&table->kept_by_inode, inode);
  const struct descriptor *kept = entry ? &table->kept[entry->value - 1] : NULL;
  if (!kept || kept->now.file->kind != kind)
    return false;
  descriptor_replace(table, fd, kept->now.file, INT64_MIN);
  if ((slot = slot_of(table, fd)))
    share(slot, kept);
  return true;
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
  if (original && copy && original->now.file == file) {
    if (!original->family)
      original->family = ++table->families;
    share(copy, original);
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
  if (slot)
    slot->is_unused = false;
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
                              int64_t previous_ns, int64_t began_ns, int64_t now_ns) {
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
  leave_exchange(slot, began_ns, INT64_MIN);
  return slot->now.file;
}

void descriptors_close(struct descriptors *table, uint64_t first, uint64_t last, int64_t since_ns,
                       int64_t now_ns) {
  for (uint64_t fd = first; fd <= last && fd < table->count; fd++) {
    struct tenure *tenure = &table->slots[fd].now;
    if (tenure->opened_ns <= since_ns && tenure->closed_ns > now_ns) {
      tenure->closed_ns = now_ns;
      leave_exchange(&table->slots[fd], since_ns, INT64_MIN);
    }
  }
}

void descriptors_set_cwd(struct descriptors *table, const char *cwd, int64_t named_ns) {
  if (table->is_unknown || table->untracked & CLONE_FS)
    return;
  table->cwd = cwd;
  table->cwd_ns = named_ns;
}

void descriptors_inherit(struct descriptors *child, const struct descriptors *parent,
                         int64_t since_ns) {
  *child = (struct descriptors){.count = parent->count,
                                .families = parent->families,
                                .cwd = parent->cwd,
                                .cwd_ns = parent->cwd_ns};
  child->slots = must_have(calloc(parent->count + 1, sizeof *child->slots));
  for (size_t fd = 0; fd < parent->count; fd++) {
    const struct tenure *tenure = tenure_at(parent, fd, since_ns);
    struct descriptor *slot = &child->slots[fd];
    if (!tenure)
      continue;
    slot->now =
        (struct tenure){tenure->file, INT64_MIN, INT64_MAX, NULL, tenure->inode, tenure->named_ns};
    if (tenure == &parent->slots[fd].now)
      share(slot, &parent->slots[fd]);
    slot->is_unused = true;
  }
}

static void drop_kept(struct descriptors *table, int64_t unseen_ns) {
  for (size_t i = 0; i < table->kept_count; i++)
    leave_exchange(&table->kept[i], INT64_MIN, unseen_ns);
  table->kept_count = 0;
  map_free(&table->kept_by_inode);
  table->kept_by_inode = (struct map){0};
}

void descriptors_empty(struct descriptors *table, int64_t now_ns, int64_t unseen_ns) {
  drop_kept(table, unseen_ns);
  for (size_t fd = 0; fd < table->count; fd++)
    leave_exchange(&table->slots[fd], now_ns, unseen_ns);
  free(table->slots);
  table->slots = NULL;
  table->count = table->late_count = 0;
}

void descriptors_forget(struct descriptors *table) {
  if (!table->is_unknown)
    descriptors_empty(table, INT64_MIN, INT64_MAX);
  table->cwd = NULL;
  table->is_unknown = true;
}

void descriptors_untrack(struct descriptors *table, unsigned flags) {
  table->untracked |= flags;
  if (flags & CLONE_FILES)
    descriptors_empty(table, INT64_MIN, INT64_MAX);
  if (flags & CLONE_FS)
    table->cwd = NULL;
}

/* Descriptors may have been rearranged unseen since: inside posix_spawn(), or by a static program
 * in between. So no number keeps its name, and a pipe or a socket is known again by its inode. */
static void pass_exec(struct descriptors *table, int64_t now_ns) {
  drop_kept(table, INT64_MIN);
  for (size_t fd = 0; fd < table->count; fd++) {
    struct descriptor *slot = &table->slots[fd];
    if (slot->now.inode && slot->now.closed_ns == INT64_MAX &&
        !map_find(&table->kept_by_inode, slot->now.inode)) {
      struct descriptor *kept = &GROWN(table->kept, table->kept_capacity, table->kept_count);
      *kept = (struct descriptor){.now = slot->now};
      share(kept, slot);
      kept->family = ++table->families;
      map_put(&table->kept_by_inode, slot->now.inode)->value = ++table->kept_count;
    }
    leave_exchange(slot, now_ns, INT64_MIN);
    *slot = (struct descriptor){0};
  }
}

void descriptors_renew(struct descriptors *table, bool is_exec, int64_t now_ns) {
  table->is_unknown = false;
  table->untracked = table->late_count = 0;
  if (is_exec)
    pass_exec(table, now_ns);
}

void descriptors_free(struct descriptors *table) {
  free(table->slots);
  free(table->late);
  free(table->kept);
  map_free(&table->kept_by_inode);
  *table = (struct descriptors){0};
}
