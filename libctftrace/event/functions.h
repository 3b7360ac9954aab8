/* Decides which calls of instrumented functions are recorded, while conditions bear on them. The
 * hooks of function_hooks.h write the events. */
#pragma once

#include <ctftrace/inline.h>

#include "common/format/function_calls.h"
#include "common/rules/rules.h"

/* Why a hook cannot just write its event: any of these bits. */
enum { HOOKS_UNBOUND = 1, HOOKS_FORWARD = 2, HOOKS_JUDGE = 4 };
CTFTRACE_API extern uint32_t ctftrace_hook_function_work;

/* Under the process lock, for each class. Returns whether it is of function events that conditions
 * bear on. It must then be on, with no condition or trigger of its own. */
bool functions_take_rules(const char *event_name, const struct rules *events,
                          const struct rules *triggers);

enum { WRITE_ENTRY = 1, WRITE_EXIT = 2, TRIGGER_ENTRY = 4, TRIGGER_EXIT = 8, IS_TIMED = 16 };

/* These return which of those are due now. With IS_TIMED, `*call` has become the exit's entry. */
CTFTRACE_API unsigned ctftrace_hook_function_entry(struct function_call *call);
CTFTRACE_API unsigned ctftrace_hook_function_exit(struct function_call *call, uint64_t *duration);
/* After the events have been written. */
CTFTRACE_API void ctftrace_hook_function_trigger(unsigned due);
