/* Every setting, defined once: its variable, its flag on `ctftrace record`, its parser, its help.
 */
#pragma once

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/values.h"
#include "common/format/environment.h"
#include "libctftrace/ring/settings.h"

/* What `--stacks` alone picks: allocations, opens and lock waits. */
#define USUAL_STACKS                                                                            \
  "libc_mem:*,-libc_mem:free*,-libc_mem:munmap,-libc_mem:delete*,libc_io:*open*,libc_io:creat," \
  "libc_lock:*"

struct setting {
  const char *variable, *flag;
  char letter;
  const char *argument; /* What the help calls the value; NULL where the flag takes none. */
  const char *bare;     /* The value of the flag alone; NULL where it needs one. */
  const char *initial, *help;
  /* Returns false, with the reason in `why`, and leaves the settings as they were. */
  bool (*parse)(struct settings *settings, struct span value, struct text *why);
};

enum { USUAL_CPU_HZ = 250, MOST_CPU_HZ = 1000, USUAL_HEAP_DISTANCE = 512 * 1024 };

/* Reads a value of CTFTRACE_CPU, or returns false with the reason in `why`. */
bool parse_cpu_hz(struct span value, uint32_t *hz, struct text *why);

extern const struct setting setting_table[];
extern const unsigned setting_count;

void settings_init(struct settings *settings);

/* An empty value is the default. A wrong one is logged under `source`, the variable or the flag.
 * Not for two threads at once. */
bool settings_set(struct settings *settings, const struct setting *setting, const char *source,
                  const char *value);

/* Applies each "CTFTRACE_NAME=value" in a list such as `environ`; false if any was wrong. */
bool settings_read(struct settings *settings, const char *const *list);

/* The value of a variable in such a list, or NULL. */
const char *variable_value(const char *const *list, const char *name);
