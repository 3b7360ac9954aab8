/* Walks a stack of the running thread. Safe in a signal handler, and needs little stack itself. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "libctftrace/stacks/machine.h"

struct walk {
  struct frame start;
  /* The return address to begin at, if `start` is a running function of our own. Where the walk
   * does not meet it, the stack is this address alone. 0 if a signal interrupted `start`. */
  uintptr_t caller;
  size_t max_frames;
};

/* Returns a hash, never 0, of the return addresses and of the modules that they lie in. */
uint64_t walk_hash(const struct walk *walk);

/* The same, and gives the addresses too, once their modules have been noted. */
uint64_t walk_frames(const struct walk *walk, void **frames, size_t *count);

/* The first return address that lies neither in the module of `caller` nor in that of `ignored`; or
 * else `caller`. */
uintptr_t walk_out_of_module(const struct walk *walk, uintptr_t ignored);
