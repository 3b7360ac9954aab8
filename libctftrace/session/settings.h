/* Every setting, defined once: its variable, its flag on `ctftrace record`, its parser, its help.
 */
#ifndef LIBCTFTRACE_BASE_SETTINGS_H
#define LIBCTFTRACE_BASE_SETTINGS_H

#include "common/base/text.h"
#include "common/base/values.h"
#include "common/format/environment.h"
#include "common/rules/rules.h"

enum { SETTINGS_MAX_PATH = 2048 };
#define WAIT_FOREVER UINT64_MAX
#define BUFFER_MIN 4096
#define BUFFER_MAX (1024 * 1024 * 1024)

/* What `--stacks` alone picks: allocations, opens and lock waits. */
#define USUAL_STACKS                                                                           \
  "libc_mem:*,-libc_mem:free,-libc_mem:munmap,-libc_mem:delete*,libc_io:*open*,libc_io:creat," \
  "libc_lock:*"

enum context_field {
  CONTEXT_PID = 1,
  CONTEXT_TID = 2,
  CONTEXT_CPU = 4,
  CONTEXT_CALLER = 8,
  CONTEXT_PAYLOAD_SIZE = 16,
};
enum clock_choice { CLOCK_CHOICE_AUTO, CLOCK_CHOICE_CYCLES, CLOCK_CHOICE_MONOTONIC };
enum header_choice { HEADER_AUTO, HEADER_COMPACT, HEADER_LARGE };

/* Part of the buffer file's format: no pointers, and one layout for 32 and 64 bits. */
struct settings {
  uint64_t buffer, wait_ns, max_size, snapshot_interval_ns;
  uint64_t snapshot_signals; /* A SIGNAL_BIT for each. */
  uint32_t packet_limit;     /* The most event bytes in a packet, or 0; for datagrams. */
  uint32_t packing; /* What `record` does to each packet, in its own code; 0 for nothing. */
  uint8_t flight, snapshot_on_crash, snapshot_on_exit;
  uint8_t context; /* enum context_field */
  uint8_t clock;   /* enum clock_choice */
  uint8_t header;  /* enum header_choice */
  uint8_t follow, all_locks;
  uint8_t unused[72];
  char output[SETTINGS_MAX_PATH];
  char events[RULES_MAX_TEXT], triggers[RULES_MAX_TEXT], keep[RULES_MAX_TEXT];
  char stacks[RULES_MAX_TEXT];
};

struct setting {
  const char *variable, *flag;
  char letter;
  const char *argument; /* What the help calls the value; NULL where the flag takes none. */
  const char *bare;     /* The value of the flag alone; NULL where it needs one. */
  const char *initial, *help;
  /* Returns false, with the reason in `why`, and leaves the settings as they were. */
  bool (*parse)(struct settings *settings, struct span value, struct text *why);
};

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

#endif
