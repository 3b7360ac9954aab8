/* The two functions that -finstrument-functions calls. libctftrace and the preload library each
 * compile them, since libc's empty ones hide those of a library that only the other depends on.
 * The including file defines note_function(). */
#pragma once

#include <link.h>

#include "common/format/libc_sites.h"
#include "libctftrace/event/functions.h"
#include "libctftrace/ring/layout.h"
#include "libctftrace/stacks/machine.h"

#pragma weak _DYNAMIC

typedef void function_hook(void *function, void *call_site);

/* What one copy of the hooks knows of the others in its process. */
struct hook_chain {
  bool is_bound;
  bool is_second;         /* The host's hook leads here from a copy that has recorded the call. */
  function_hook *next[2]; /* The host's own, for an entry and for an exit; or NULL. */
};

/* `dynamic` is the dynamic section of the object that holds the copy. */
CTFTRACE_API void ctftrace_hook_function_bind(struct hook_chain *chain, const void *dynamic);

/* Before an entry is written: sees to it that the trace has the function's module. */
static inline void note_function(const void *function);

LIBC_FUNCTION_EVENTS(USE_PLAIN_EVENT, USE_VARIANT)

#define ADDRESS(number) ((const void *)(uintptr_t)(number))
#define ENTRY_FIELDS(call)                                                            \
  ADDRESS((call).function), ADDRESS((call).call_site), ADDRESS((call).sp), (call).fp, \
      ADDRESS((call).code)
#define EXIT_FIELDS(call) ADDRESS((call).function), ADDRESS((call).sp), (call).fp

static __attribute__((noinline)) void write_due(unsigned due, const struct function_call *entry,
                                                const struct function_call *exit, uint64_t duration,
                                                const void *code) {
  if (due & WRITE_ENTRY)
    note_function(ADDRESS(entry->function));
  if (due & IS_TIMED) {
    if (due & WRITE_ENTRY)
      RECORD_FOR(code, entry_timed, ENTRY_FIELDS(*entry), duration);
    if (due & WRITE_EXIT)
      RECORD_FOR(code, exit_timed, EXIT_FIELDS(*exit), duration);
  } else if (due & WRITE_ENTRY) {
    RECORD_FOR(code, entry, ENTRY_FIELDS(*entry));
  } else if (due & WRITE_EXIT) {
    RECORD_FOR(code, exit, EXIT_FIELDS(*exit));
  }
  if (due & (TRIGGER_ENTRY | TRIGGER_EXIT))
    ctftrace_hook_function_trigger(due);
}

static __attribute__((noinline)) void hook_slowly(void *function, void *call_site, uintptr_t sp,
                                                  uint32_t fp, const void *code, bool is_exit) {
  static struct hook_chain chain;
  if (!LOAD_ACQUIRE(chain.is_bound))
    ctftrace_hook_function_bind(&chain, _DYNAMIC);
  if (!LOAD(chain.is_second) && (is_exit ? EVENT_IS_ON(exit) : EVENT_IS_ON(entry))) {
    struct function_call call = {(uintptr_t)function, (uintptr_t)call_site, sp, fp,
                                 .code = (uintptr_t)code};
    struct function_call entry = call;
    uint64_t duration = 0;
    unsigned due = is_exit ? ctftrace_hook_function_exit(&entry, &duration)
                           : ctftrace_hook_function_entry(&entry);
    if (due & ~IS_TIMED)
      write_due(due, &entry, &call, duration, code);
  }
  function_hook *next = LOAD(chain.next[is_exit]);
  if (next)
    next(function, call_site);
}

/* The registers of the instrumented function. */
#define ITS_SP ((uintptr_t)__builtin_dwarf_cfa())
#define ITS_FP (HAS_FRAME_CHAIN ? (uint32_t) * (const uintptr_t *)__builtin_frame_address(0) : 0)

/* The state is read first: the rules have set HOOKS_JUDGE by the time that they turn it on. */
#define STATE_OF(event) LOAD_ACQUIRE(ctftrace_slot_(site_of_event_##event)->state)
static inline bool only_writes(uint8_t state) {
  return CTFTRACE_LIKELY_((state == CTFTRACE_STATE_FAST || state == CTFTRACE_STATE_CALL) &&
                          !LOAD(ctftrace_hook_function_work));
}

/* Weak, so that the static library gives way to a program that defines its own. */
#define HOOK CTFTRACE_API __attribute__((weak, no_sanitize("address", "thread"))) void
HOOK __cyg_profile_func_enter(void *function, void *call_site);
HOOK __cyg_profile_func_exit(void *function, void *call_site);

HOOK __cyg_profile_func_enter(void *function, void *call_site) {
  const char *code = __builtin_return_address(0);
  uint8_t state = STATE_OF(entry);
  if (only_writes(state)) {
    note_function(function);
    WRITE_EVENT(NULL, entry, function, call_site, ADDRESS(ITS_SP), ITS_FP, code);
  } else if (state || LOAD(ctftrace_hook_function_work)) {
    hook_slowly(function, call_site, ITS_SP, ITS_FP, code, false);
  }
}

HOOK __cyg_profile_func_exit(void *function, void *call_site) {
  const void *code = __builtin_return_address(0);
  uint8_t state = STATE_OF(exit);
  if (only_writes(state))
    WRITE_EVENT(NULL, exit, function, ADDRESS(ITS_SP - (code == call_site)), ITS_FP);
  else if (state || LOAD(ctftrace_hook_function_work))
    hook_slowly(function, call_site, ITS_SP - (code == call_site), ITS_FP, code, true);
}
