/* The record of loaded objects. Unloads can pass unseen (libc makes its own, and a linked program
 * has no wrappers), so a record is checked against the loader whenever it is used. */
#include "libctftrace/stacks/modules.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/startup.h"
#include "common/base/sys.h"
#include "common/base/table.h"
#include "common/elf/peek.h"
#include "common/format/files.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/lock.h"
#include "libctftrace/state/notes.h"
#include "libctftrace/state/process.h"

enum { MAX_MODULES = 32768 };

/* The record that an entry of the loader's list had when it was last read. */
struct by_entry {
  table_key entry;
  struct module *module;
};

static struct module *modules, **modules_end = &modules;
static struct table *by_entry;
static uint32_t walk_number;
static bool adopting = true; /* What the first walk finds was not loaded while we watched. */
static bool overflowed, met_rpath;
/* Blocks of memory that a walk found in no object, where there is no cheaper way to ask. */
static uintptr_t outside[HAVE_FIND_OBJECT ? 1 : 1024];

static bool overlap(const struct object *a, const struct object *b) {
  return a->start < b->end && b->start < a->end;
}

static bool is_noted(const struct module *module) {
  return LOAD_ACQUIRE(module->noted_in) == LOAD_ACQUIRE(process.epoch);
}

static void note(struct module *module) {
  const struct object *object = &module->object;
  if (is_recording() && strstr(module->name, OUTDATED_RUNTIME))
    format_into(process.recording.page->outdated, sizeof process.recording.page->outdated, "%s",
                program_name());
  if (!is_noted(module) && process.epoch &&
      note_module(object->start, object->end, object->bias, object->build_id, object->build_id_size,
                  module->path))
    STORE_RELEASE(module->noted_in, process.epoch);
}

static struct module *new_record(const struct object *object, const char *name, const char *path) {
  static size_t count;
  size_t name_size = strlen(name) + 1, path_size = path == name ? 0 : strlen(path) + 1;
  struct module *module = count < MAX_MODULES
                              ? arena_alloc(&process.arena, sizeof *module + name_size + path_size)
                              : NULL;
  if (!module) {
    if (!overflowed)
      log_line("%.*s[%u]: no room to record more than %zu loaded objects; stacks end where they "
               "reach later ones",
               NAME_SIZE, program_name(), process.pid, count);
    STORE_RELEASE(overflowed, true);
    return NULL;
  }
  count++;
  char *texts = (char *)(module + 1);
  module->object = *object;
  module->name = memcpy(texts, name, name_size);
  module->path = path_size ? memcpy(texts + name_size, path, path_size) : module->name;
  while (*modules_end)
    modules_end = &(*modules_end)->next;
  STORE_RELEASE(*modules_end, module);
  return module;
}

static struct module *record_for(const struct object *object, const char *name, const char *path) {
  for (struct module *known = modules; known; known = known->next)
    if (known->object.headers_hash == object->headers_hash &&
        known->object.start == object->start &&
        !memcmp(known->object.build_id, object->build_id, sizeof object->build_id) &&
        !strcmp(known->name, name) && !strcmp(known->path, path))
      return known;
  return new_record(object, name, path);
}

static struct module *last_record_of(const struct link_map *entry) {
  struct by_entry *found = table_find(&by_entry, sizeof *found, (uintptr_t)entry);
  return found ? LOAD_ACQUIRE(found->module) : NULL;
}

static void set_loaded(struct module *module, const struct listed *entry) {
  for (struct module *other = modules; other; other = other->next)
    if (other != module && overlap(&other->object, &module->object)) {
      STORE_RELEASE(other->loaded, false);
      STORE_RELEASE(other->noted_in, 0);
    }
  module->entry = entry->copy;
  STORE_RELEASE(met_rpath, met_rpath || module->object.has_rpath);
  STORE_RELEASE(module->in_first_name_space, entry->in_first_name_space);
  module->reported_loaded |= adopting;
  STORE_RELEASE(module->loaded, true);
  STORE_RELEASE(module->permanent, module->permanent || entry->permanent);
  memset(outside, 0, sizeof outside);

  struct by_entry fresh = {(uintptr_t)entry->at, module};
  struct by_entry *found = table_find(&by_entry, sizeof fresh, fresh.entry);
  if (found)
    STORE_RELEASE(found->module, module);
  else
    table_add(&by_entry, &fresh, sizeof fresh, 4 * MAX_MODULES);
}

static bool read_name(char *name, size_t size, const char *from) {
  enum { STEP = 256 };
  for (size_t done = 0; done + STEP <= size; done += STEP) {
    size_t got = peek(name + done, (uintptr_t)from + done, STEP);
    if (memchr(name + done, '\0', got))
      return true;
    if (got < STEP)
      break;
  }
  return false;
}

/* Reads an object afresh. The loader unmaps an object before it frees its name, so headers that
 * are still there vouch for a name that was read before them. */
static struct module *learn(const struct listed *entry) {
  static char name[PATH_MAX];
  struct object object;
  if (!read_name(name, sizeof name, entry->copy.l_name) || !object_read(&object, &entry->copy))
    return NULL;
  /* The kernel has mapped the loader, and leaves its gap free for other objects. */
  if (object.gap && object.bias && object.bias == _r_debug.r_ldbase)
    object.end = object.gap;
  int saved_errno = errno; /* getauxval sets it. */
  struct module *module = record_for(&object, name, object_path(&object, name));
  errno = saved_errno;
  if (module)
    set_loaded(module, entry);
  return module;
}

#if HAVE_FIND_OBJECT
static bool is_still_there(const struct module *module) {
  (void)module; /* matches() asks that at each use. */
  return true;
}
#else
static bool has_bytes(uintptr_t address, const void *wanted, size_t size) {
  char found[BUILD_ID_MAX];
  for (size_t done = 0, step; (step = smaller(size - done, sizeof found)); done += step)
    if (peek(found, address + done, step) != step ||
        memcmp(found, (const char *)wanted + done, step) != 0)
      return false;
  return true;
}

/* Without the preload library's dlclose, only its contents tell an object from the next one there.
 */
static bool is_still_there(const struct module *module) {
  const struct object *object = &module->object;
  if (LOAD(module->permanent) || is_preloaded())
    return true;
  return object->build_id_size
             ? has_bytes(object->build_id_at, object->build_id, object->build_id_size)
             : has_bytes((uintptr_t)LOAD(module->entry.l_name), module->name,
                         strlen(module->name) + 1);
}
#endif

static void meet(const struct listed *entry) {
  struct module *module = last_record_of(entry->at);
  const struct link_map *now = &entry->copy, *before = module ? &module->entry : NULL;
  if (!module || !module->loaded || before->l_addr != now->l_addr || before->l_ld != now->l_ld ||
      before->l_name != now->l_name || !is_still_there(module))
    module = learn(entry);
  if (module) {
    module->seen_in = walk_number;
    STORE_RELEASE(module->in_first_name_space, entry->in_first_name_space);
    note(module);
  }
}

/* A walk fails only while another thread unloads, which is soon over; or for good, in a child that
 * was forked at that moment. */
static void walk_list(void) {
  bool whole = false;
  for (int attempt = 0; attempt < 3 && !whole; attempt++) {
    walk_number++;
    whole = objects_visit(meet);
  }
  for (struct module *module = modules; whole && module; module = module->next)
    if (module->seen_in != walk_number && !module->permanent)
      STORE_RELEASE(module->loaded, false);
  adopting = false;
}

#if HAVE_FIND_OBJECT
/* The next object may get the same place and the same heap blocks, so the contents decide. The
 * object cannot go away meanwhile: the caller is running its code. */
static bool matches(const struct module *module, const struct dl_find_object *found) {
  const struct object *object = &module->object;
  const struct link_map *entry = found->dlfo_link_map;
  if (module->permanent)
    return true;
  if (entry->l_addr != object->bias || (uintptr_t)entry->l_ld != object->dynamic ||
      (uintptr_t)found->dlfo_eh_frame != object->eh_frame_hdr ||
      strcmp(entry->l_name, module->name) != 0)
    return false;
  bool id_is_mapped = (uintptr_t)found->dlfo_map_start == object->start &&
                      object->build_id_at + object->build_id_size - object->start <= PEEK_BLOCK;
  return !id_is_mapped ||
         !memcmp((const void *)object->build_id_at, object->build_id, object->build_id_size);
}

static bool is_current(const struct module *module, uintptr_t address) {
  struct dl_find_object found;
  return module->permanent ||
         (_dl_find_object((void *)address, &found) == 0 && matches(module, &found));
}

/* Returns false where only look_again() can tell. */
static bool look_up(uintptr_t address, struct module **module) {
  struct dl_find_object found;
  *module = NULL;
  if (_dl_find_object((void *)address, &found) != 0)
    return true;
  *module = last_record_of(found.dlfo_link_map);
  return *module && LOAD_ACQUIRE((*module)->loaded) && matches(*module, &found);
}

static struct module *look_again(uintptr_t address) {
  struct module *module;
  struct dl_find_object found;
  if (!walk_number)
    walk_list();
  if (look_up(address, &module) || _dl_find_object((void *)address, &found) != 0)
    return module;
  return learn(&(struct listed){.at = found.dlfo_link_map, .copy = *found.dlfo_link_map});
}
#else
static bool is_current(const struct module *module, uintptr_t address) {
  return module_holds(module, address) && is_still_there(module);
}

static uintptr_t *outside_slot(uintptr_t address) {
  return &outside[address / PEEK_BLOCK % (sizeof outside / sizeof *outside)];
}

static bool look_up(uintptr_t address, struct module **module) {
  for (*module = LOAD_ACQUIRE(modules); *module; *module = LOAD_ACQUIRE((*module)->next))
    if (LOAD_ACQUIRE((*module)->loaded) && is_current(*module, address))
      return true;
  return LOAD_ACQUIRE(*outside_slot(address)) == peek_block_of(address);
}

static struct module *look_again(uintptr_t address) {
  struct module *module;
  walk_list();
  if (!look_up(address, &module))
    STORE_RELEASE(*outside_slot(address), peek_block_of(address));
  return module;
}
#endif

struct module *module_at(uintptr_t address) {
  struct module *module;
  if (look_up(address, &module) && (!module || is_noted(module)))
    return module;
  process_lock();
  module = look_again(address);
  if (module)
    note(module);
  process_unlock();
  return module;
}

bool module_is_at(const struct module *module, uintptr_t address) {
  return module_holds(module, address) && LOAD_ACQUIRE(module->loaded) && is_noted(module) &&
         is_current(module, address);
}

bool module_names_rightly(const struct module *module) {
  return module ? is_noted(module) : !LOAD_ACQUIRE(overflowed);
}

bool modules_met_rpath(void) {
  return LOAD_ACQUIRE(met_rpath);
}

void modules_note_all(void) {
  process_lock();
  walk_list();
  process_unlock();
}

void modules_note_address(const void *address) {
  module_at((uintptr_t)address);
}

void modules_adopt_new(void) {
  process_lock();
  adopting = true;
  walk_list();
  process_unlock();
}

bool module_is_known(uintptr_t address) {
  struct module *module;
  return look_up(address, &module);
}

static struct module *first_unreported(bool loaded) {
  struct module *module = modules;
  while (module && (module->loaded != loaded || module->reported_loaded == loaded))
    module = module->next;
  return module;
}

bool modules_take_change(struct module_change *change) {
  process_lock();
  struct module *module = first_unreported(false);
  if (!module)
    module = first_unreported(true);
  if (module) {
    module->reported_loaded = module->loaded;
    *change = (struct module_change){module->loaded, &module->object, module->path};
  }
  process_unlock();
  return module;
}
