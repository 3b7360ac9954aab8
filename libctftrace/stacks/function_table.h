/* The functions of a loaded module by address, read from the symbol table in its file. It is read
 * only once a rule needs it, and is kept for good. */
#pragma once

#include "libctftrace/stacks/modules.h"

struct function_symbol {
  uintptr_t address;
  const char *symbol;
  uint32_t memo; /* The caller's; 0 at first. */
};

/* NULL where the module has no symbol for that address. Safe in a signal handler. */
struct function_symbol *function_symbol_at(struct module *module, uintptr_t address);

/* Says once for each module that one of its functions has no name, and why. */
void function_table_complain(struct module *module);
