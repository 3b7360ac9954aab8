/* Notes which objects are loaded where, so that addresses can be named later. Nothing here takes a
 * lock of the loader or calls malloc: it may run in any event's slow path. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/elf/objects.h"

void modules_note_all(void);
/* Takes no lock where the module is already noted. */
void modules_note_address(const void *address);

/* One file at one place. A record is never freed, and serves again if the same file comes back to
 * the same place; so its address stands for the code that it holds. */
struct module {
  bool permanent;
  bool loaded;
  bool in_first_name_space; /* As far as the last walk has shown. */
  bool reported_loaded;     /* What libc_dl last said. */
  uint32_t noted_in;     /* The process.epoch in which it is the latest note for its addresses. */
  uint32_t seen_in;      /* The last walk of the loader's list that met it. */
  struct link_map entry; /* The loader's, as it was when the object was read. */
  struct object object;
  const char *name, *path;
  struct function_table *functions; /* NULL until a rule asks for a name. */
  struct module *next;
};

static inline bool module_holds(const struct module *module, uintptr_t address) {
  return module && address >= module->object.start && address < module->object.end;
}

/* The module that holds an address now, noted if there is room; or NULL. */
struct module *module_at(uintptr_t address);
/* Whether module_at() would give this record, with nothing to do. */
bool module_is_at(const struct module *module, uintptr_t address);
/* Whether the trace gives this address to no other module than `module`, which may be NULL. */
bool module_names_rightly(const struct module *module);

/* Whether any object so far has had an RPATH. */
bool modules_met_rpath(void);

/* Learns of objects that the runtime itself has loaded, and keeps them out of libc_dl. */
void modules_adopt_new(void);

/* The pointers stay valid for ever. */
struct module_change {
  bool loaded;
  const struct object *object;
  const char *path;
};

bool modules_take_change(struct module_change *change);
/* Whether module_at() would have no need to read the loader's list. */
bool module_is_known(uintptr_t address);
