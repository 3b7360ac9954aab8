/* The part of an object that the loader makes read-only once it has relocated it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros where there is none. */
struct relro {
  uintptr_t start, end;
};

/* The one that holds an address. This takes the loader's lock, so it is for constructors. */
struct relro relro_around(const void *address);

/* Makes it writable, or read-only again. Returns false where the kernel refuses. */
bool relro_set_writable(struct relro relro, bool writable);
