/* The private table of descriptors' names; see names.h. */
#include "libctftrace/state/names.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/state/lifetimes.h"
#include "libctftrace/state/process.h"

enum { CHUNK = 128, FD_LIMIT = 1 << 20 };

struct name {
  char *long_text; /* PATH_MAX bytes, which take the place of `text` once it was too short. */
  uint32_t lifetime;
  uint16_t changes;
  uint8_t kind; /* 0 while it has no name. */
  char text[113];
};

/* The working directory stands before descriptor 0. */
static struct name first_chunk[CHUNK], *chunks[FD_LIMIT / CHUNK + 1];
static unsigned limit;
static unsigned untracked; /* As names_untrack() takes it. */
static long untracked_pid;

static struct name *name_of(int fd, bool makes) {
  if (fd != AT_FDCWD && (unsigned)fd >= FD_LIMIT)
    return NULL;
  unsigned index = fd == AT_FDCWD ? 0 : fd + 1;
  struct name **link = &chunks[index / CHUNK];
  struct name *chunk = index < CHUNK ? first_chunk : LOAD_ACQUIRE(*link);
  if (!chunk && makes) {
    struct name *made = pages_alloc(sizeof first_chunk);
    if (__atomic_compare_exchange_n(link, &chunk, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      chunk = made;
    else
      pages_free(made, sizeof first_chunk);
  }
  for (unsigned seen = LOAD(limit); makes && seen < index;)
    if (__atomic_compare_exchange_n(&limit, &seen, index, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
      break;
  return chunk ? &chunk[index % CHUNK] : NULL;
}

static char *text_of(struct name *name) {
  return name->long_text ? name->long_text : name->text;
}

static size_t room_of(const struct name *name) {
  return name->long_text ? PATH_MAX : sizeof name->text;
}

/* Returns the new length, which is PATH_MAX where it does not fit. */
static size_t append(struct name *name, size_t length, const char *text, size_t size) {
  if (length + size >= PATH_MAX)
    return PATH_MAX;
  if (length + size >= room_of(name)) {
    char *room = pages_alloc(PATH_MAX);
    if (!room)
      return PATH_MAX;
    name->long_text = memcpy(room, name->text, length);
  }
  *(char *)mempcpy(text_of(name) + length, text, size) = '\0';
  return length + size;
}

uint64_t name_drop(int fd) {
  struct name *name = name_of(fd, false);
  if (!name || !LOAD(name->kind))
    return 0;
  STORE(name->kind, 0);
  ADD(name->changes, 1);
  return lifetime_end(__atomic_exchange_n(&name->lifetime, 0, __ATOMIC_RELAXED));
}

void name_set(int fd, enum descriptor_kind kind, int base, const char *const *parts) {
  name_drop(fd);
  struct name *name = name_of(fd, true), *start = name_of(base, false);
  if (!name || (base != NO_BASE && !start) ||
      LOAD(untracked) & (fd == AT_FDCWD ? CLONE_FS : CLONE_FILES))
    return;
  size_t length = 0;
  if (start) {
    /* Another thread may be changing the directory. */
    uint16_t changes = LOAD_ACQUIRE(start->changes);
    enum descriptor_kind base_kind = LOAD_ACQUIRE(start->kind);
    if (!base_kind)
      return;
    kind = kind ?: base_kind;
    length = append(name, 0, text_of(start), strnlen(text_of(start), room_of(start) - 1));
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (LOAD(start->changes) != changes)
      return;
  }
  for (; *parts; parts++)
    length = append(name, length, *parts, strlen(*parts));
  if (!length || length == PATH_MAX)
    return;
  STORE(name->lifetime, lifetime_begin(fd, kind, text_of(name), process_ticks()));
  STORE_RELEASE(name->kind, kind);
}

unsigned names_limit(void) {
  return LOAD(limit);
}

bool name_is_known(int fd) {
  const struct name *name = name_of(fd, false);
  return name && LOAD(name->kind);
}

enum descriptor_kind name_copy(int fd, char *text, size_t size) {
  struct name *name = name_of(fd, false);
  enum descriptor_kind kind = name ? LOAD_ACQUIRE(name->kind) : 0;
  return kind && memccpy(text, text_of(name), '\0', smaller(size, room_of(name))) ? kind : 0;
}

bool name_contains(int fd, const char *bytes, size_t size) {
  struct name *name = name_of(fd, false);
  return name && LOAD_ACQUIRE(name->kind) &&
         memmem(text_of(name), strnlen(text_of(name), room_of(name)), bytes, size);
}

static void publish_untracked(unsigned flags, uint64_t since) {
  if (flags & CLONE_FILES)
    lifetime_begin(FD_UNTRACKED_FILES, DESCRIPTOR_OTHER, "untracked", since);
  if (flags & CLONE_FS)
    lifetime_begin(FD_UNTRACKED_DIRECTORY, DESCRIPTOR_OTHER, "untracked", since);
}

void names_untrack(unsigned flags) {
  STORE(untracked_pid, sys_call(SYS_getpid));
  flags &= ~__atomic_fetch_or(&untracked, flags, __ATOMIC_RELAXED);
  for (int fd = 0; flags & CLONE_FILES && fd < (int)LOAD(limit); fd++)
    name_drop(fd);
  if (flags & CLONE_FS)
    name_drop(AT_FDCWD);
  publish_untracked(flags, process_ticks());
}

void names_publish(void) {
  if (LOAD(untracked) && LOAD(untracked_pid) != sys_call(SYS_getpid))
    STORE(untracked, 0);
  publish_untracked(LOAD(untracked), process.header->process.start_time);
  for (int i = -1; i < (int)LOAD(limit); i++) {
    int fd = i < 0 ? AT_FDCWD : i;
    struct name *name = name_of(fd, false);
    if (name && LOAD(name->kind))
      name->lifetime =
          lifetime_begin(fd, name->kind, text_of(name), process.header->process.start_time);
  }
}
