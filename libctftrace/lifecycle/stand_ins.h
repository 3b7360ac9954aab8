/* Without the preload library, nothing tells the sampler of a new thread or of a change to signals.
 * Nor does anything tell a child that ran no fork handlers, if the kernel wipes no memory for it.
 * So the objects that came with the program are made to call stand-ins for those few functions. */
#pragma once

#include <stdbool.h>

/* Under the process lock. `at_thread_start` runs first in each new thread. While the library's
 * constructor runs, `is_loading`, the objects that dlopen has brought stay in place and get them
 * too. */
void stand_ins_install(void (*at_thread_start)(void), bool is_loading);
