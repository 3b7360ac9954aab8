/* Asks the kernel what a process or a thread has used. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The calling thread's CPU clock; 0 where a sandbox hides it. */
uint64_t own_cpu_ns(void);

/* From the file `status` of /proc. Both are 0 where it does not say. */
struct resident {
  uint64_t bytes, peak_bytes;
};
struct resident resident_read(int dir, const char *path);

/* The number after that many words of a text; 0 if there is none. */
uint64_t number_after_words(const char *text, unsigned words);
