/* What the wrappers of dlopen ask of the runtime; see loader_hooks.h. */
#include "libctftrace/lifecycle/loader_hooks.h"

#include <string.h>

#include "libctftrace/event/wake.h"

void ctftrace_hook_modules_changed(void) {
  /* The child of a raw clone would otherwise write into its parent's buffer. */
  if (is_recording())
    process_check();
  modules_note_all();
}

void ctftrace_hook_module_starts(const void *address) {
  if (module_is_known((uintptr_t)address))
    return;
  ctftrace_hook_modules_changed();
  module_at((uintptr_t)address);
}

bool ctftrace_hook_module_change(struct module_change *change) {
  return modules_take_change(change);
}

/* dlopen looks at who called it, to choose the namespace, expand $ORIGIN and search for a bare
 * name. Only where the caller makes no difference can a wrapper wait for the result. */
bool ctftrace_hook_can_load_for(const void *caller, const char *name) {
  const struct module *calling = module_at((uintptr_t)caller);
  const struct module *own = module_at((uintptr_t)module_at);
  if (!calling || !own || !LOAD_ACQUIRE(calling->in_first_name_space))
    return false;
  if (!name || !*name)
    return true;
  if (strchr(name, '$'))
    return false;
  return strchr(name, '/') ||
         !(calling->object.has_own_search || own->object.has_own_search || modules_met_rpath());
}

void *ctftrace_hook_load(void *function, const Lmid_t *name_space, const char *name, int flags) {
  /* Volatile rules out a tail call, which would make the preload library the caller. */
  void *volatile handle = name_space ? ((typeof(&dlmopen))function)(*name_space, name, flags)
                                     : ((typeof(&dlopen))function)(name, flags);
  return handle;
}
