/* Works out the step from a code address, through libunwind where that is loaded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/elf/objects.h"
#include "libctftrace/stacks/step.h"

/* Loads libunwind. Returns NULL, or why it cannot be used. Takes the loader's lock. */
const char *steps_prepare(void);
/* Does without libunwind until it is loaded. Safe anywhere. */
void steps_prepare_in_place(void);
bool steps_ready(void);

/* The step from the instruction at `at`, in `object`. Needs the process lock. */
struct step step_work_out(const struct object *object, uintptr_t at);

/* The step from code with no unwind tables, and from a call that never reached its target. */
struct step step_by_guess(void);
struct step step_from_entry(void);
