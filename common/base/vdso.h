/* Reads the kernel's clocks past any clock_gettime() that the program or a library has put in
 * libc's place: a test's mock clock must neither see us nor set the trace's time. */
#pragma once

#include <stdint.h>
#include <time.h>

uint64_t kernel_clock_ns(clockid_t id);
