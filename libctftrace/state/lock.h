/* The process lock, for the runtime's rare changes. It blocks signals while it is held, so no
 * handler meets it in its own thread; a forked child finds it free; and it may be taken twice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void process_lock(void);
void process_unlock(void);

/* The same kind of lock, held around starting and stopping. Take it before the process lock. Its
 * holder may call libc; the process lock's holder may not, as libc's own locks come first. */
void control_lock(void);
void control_unlock(void);

/* Set, under both locks, before a clone that shares its parent's TLS. */
extern bool tls_is_shared;

/* Memory that a forked child finds zeroed, however it was forked. */
struct fork_wiped {
  uint32_t locks[2];
  uint32_t ready; /* The runtime's state is this process's own. */
};
extern struct fork_wiped *fork_wiped;

/* Zeroes it by hand, for kernels and emulators that do not. */
void fork_wipe(void);
