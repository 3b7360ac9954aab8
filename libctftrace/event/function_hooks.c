/* Function tracing for a linked program, and the search for the host's own hooks. */
#include "libctftrace/event/function_hooks.h"

#include "common/elf/dynamic.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/state/process.h"

/* The first module met that is never unloaded: the program, as a rule. */
static const struct module *usual;

static __attribute__((noinline)) void note_module_of(uintptr_t function) {
  const struct module *module = module_at(function);
  if (!LOAD(usual) && module && LOAD(module->permanent))
    STORE_RELEASE(usual, module);
}

/* No wrapper of dlopen is there to do it. */
static inline void note_function(const void *function) {
  const struct module *module = LOAD_ACQUIRE(usual);
  if (CTFTRACE_UNLIKELY_(!module_holds(module, (uintptr_t)function) ||
                         LOAD(module->noted_in) != LOAD(process.epoch)))
    note_module_of((uintptr_t)function);
}

/* libc's hooks do nothing, and hide any after them. What comes before it is never unloaded. */
void ctftrace_hook_function_bind(struct hook_chain *chain, const void *dynamic) {
  static const char *const names[] = {"__cyg_profile_func_enter", "__cyg_profile_func_exit"};
  function_hook *next[2] = {NULL, NULL};
  bool is_after = false, met_ours = false, is_second = false;
  for (const struct link_map *object = dynamic ? first_object() : NULL;
       object && !symbol_in(object, "gnu_get_libc_version"); object = object->l_next) {
    if (object->l_ld == dynamic)
      is_after = true;
    else if (symbol_in(object, "ctftrace_preloaded_2") ||
             symbol_in(object, "ctftrace_hook_function_bind"))
      met_ours |= !is_after;
    else if (!is_after)
      is_second |= met_ours && symbol_in(object, names[0]);
    else
      for (int i = 0; i < 2; i++)
        next[i] = next[i] ?: (function_hook *)symbol_in(object, names[i]);
  }
  STORE(chain->is_second, is_second);
  STORE(chain->next[0], next[0]);
  STORE(chain->next[1], next[1]);
  STORE_RELEASE(chain->is_bound, true);
  if (next[0] || next[1])
    __atomic_fetch_or(&ctftrace_hook_function_work, HOOKS_FORWARD, __ATOMIC_RELAXED);
  __atomic_fetch_and(&ctftrace_hook_function_work, ~HOOKS_UNBOUND, __ATOMIC_RELAXED);
}
