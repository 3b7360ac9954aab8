/* dlopen looks at who called it, to choose the namespace, expand $ORIGIN and search for a bare
 * name. This tells when the caller makes no difference, so that a wrapper can wait for the result.
 */
#include <string.h>

#include "libctftrace/ring/layout.h"
#include "libctftrace/stacks/changes.h"
#include "libctftrace/stacks/modules.h"

bool ctftrace_hook_can_load_for(const void *caller, const char *name) {
  const struct module *calling = module_at((uintptr_t)caller);
  const struct module *own = module_at((uintptr_t)modules_reset);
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
