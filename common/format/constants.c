/* Looks up constants by name and by value; see constants.h. */
#include "common/format/constants.h"

#include <string.h>

#include <ctftrace/detail/each.h>

#include "common/base/text.h"
#include "common/format/constants_table.h"
#include "common/format/ids.h"
#include "common/format/libc_events.h"

/* Machines */

const char *own_machine_name(void) {
#if defined __x86_64__ || defined __i386__
  return "x86";
#elif defined __aarch64__ || defined __arm__
  return "arm";
#elif defined __powerpc__
  return "powerpc";
#elif defined __s390__
  return "s390";
#elif defined __riscv
  return "riscv";
#elif defined __loongarch__
  return "loongarch";
#else
  return "other";
#endif
}

static const struct {
  char name[10], linker[20];
  uint8_t machine;
} machines[] = {
    {"x86", "ld-linux-x", MACHINE_X86},
    {"x86", "ld-linux.so.2", MACHINE_X86},
    {"arm", "ld-linux-a", MACHINE_ARM},
    {"arm", "ld-linux.so.3", MACHINE_ARM},
    {"powerpc", "ld64.so.2", MACHINE_POWER},
    {"s390", "ld64.so.1", MACHINE_GENERIC},
    {"riscv", "ld-linux-riscv", MACHINE_GENERIC},
    {"loongarch", "ld-linux-loongarch", MACHINE_GENERIC},
};

unsigned machine_named(const char *name) {
  for (size_t i = 0; i < sizeof machines / sizeof *machines; i++)
    if (!strcmp(name, machines[i].name))
      return machines[i].machine;
  return MACHINE_OTHER;
}

unsigned machine_of_linker(const char *path, size_t length) {
  const char *slash = memrchr(path, '/', length), *file = slash ? slash + 1 : path;
  for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
    size_t size = strlen(machines[i].linker);
    if (size <= (size_t)(path + length - file) && !memcmp(file, machines[i].linker, size))
      return machines[i].machine;
  }
  return 0;
}

/* Meanings */

#define NO_VARIANT(...)
#define FIELD_TEXT(kind, name, meaning) #name "\0"
#define FIELD_MEANING(kind, name, meaning) LIBC_MEANS_##meaning,
#define EACH_FIELD(empty, macro, field) macro field
#define EVENT_TEXT(provider, name, action, object, ...) \
  "libc_" #provider ":" #name "\0" CTFTRACE_EACH_(, EACH_FIELD, FIELD_TEXT, __VA_ARGS__, ()) "\0"
#define EVENT_MEANINGS(provider, name, action, object, ...) \
  CTFTRACE_EACH_(, EACH_FIELD, FIELD_MEANING, __VA_ARGS__, ())

static const char *after(const char *text) {
  return text + strlen(text) + 1;
}

unsigned field_meaning(const char *event_name, const char *field) {
  /* Each event's name, those of its fields, and an empty one. */
  static const char names[] = LIBC_EVENTS(EVENT_TEXT, NO_VARIANT);
  static const uint8_t meanings[] = {LIBC_EVENTS(EVENT_MEANINGS, NO_VARIANT)};
  if (!strcmp(event_name, CRASH_EVENT) && !strcmp(field, "signal"))
    return LIBC_MEANS_SIGNAL;
  if (!strcmp(event_name, "libc_io:fcntl") && !strcmp(field, "arg"))
    return MEANS_FCNTL_ARGUMENT;
  const uint8_t *meaning = meanings;
  const char *end = names + (starts_with(event_name, "libc_") ? sizeof names - 1 : 0);
  for (const char *at = names; at < end; at++) {
    bool is_wanted = !strcmp(at, event_name);
    for (at = after(at); at < end && *at; at = after(at), meaning++)
      if (is_wanted && !strcmp(at, field))
        return *meaning;
  }
  return MEANS_NOTHING_KNOWN;
}

unsigned meaning_after(unsigned meaning, int32_t field_before) {
  enum { SET_FD_FLAGS = 2, SET_FILE_FLAGS = 4, IP = 0, SOCKET = 1, TCP = 6, IPV6 = 41 };
  if (meaning == MEANS_FCNTL_ARGUMENT)
    return field_before == SET_FD_FLAGS     ? MEANS_FD_FLAGS
           : field_before == SET_FILE_FLAGS ? LIBC_MEANS_OPEN_FLAGS
                                            : LIBC_MEANS_NUMBER;
  return field_before == SOCKET ? MEANS_SOL_SOCKET_OPTION
         : field_before == IP   ? MEANS_IP_OPTION
         : field_before == TCP  ? MEANS_TCP_OPTION
         : field_before == IPV6 ? MEANS_IPV6_OPTION
                                : LIBC_MEANS_NUMBER;
}

#define SET_NUMBER(set, mask) SET_##set,
#define SET_MASK(set, mask) mask,
enum { CONSTANT_SETS(SET_NUMBER) };
static const uint32_t masks[] = {CONSTANT_SETS(SET_MASK)};

#define S(set) ((uint64_t)1 << SET_##set)
static const uint64_t sets_of[UINT8_MAX + 1] = {
    [LIBC_MEANS_ERRNO] = S(ERROR),
    [LIBC_MEANS_DIRFD] = S(DIRFD),
    [LIBC_MEANS_OPEN_FLAGS] = S(ACCESS_KIND) | S(OPEN),
    [LIBC_MEANS_DESCRIPTOR_FLAGS] = S(OPEN),
    [LIBC_MEANS_AT_FLAGS] = S(AT),
    [LIBC_MEANS_RENAME_FLAGS] = S(RENAME),
    [LIBC_MEANS_FILE_MODE] = S(FILE_TYPE) | S(PERMISSION),
    [LIBC_MEANS_ACCESS_MODE] = S(ACCESS),
    [LIBC_MEANS_FCNTL_COMMAND] = S(FCNTL),
    [LIBC_MEANS_IOCTL_REQUEST] = S(IOCTL),
    [LIBC_MEANS_WHENCE] = S(WHENCE),
    [LIBC_MEANS_FLOCK_OPERATION] = S(FLOCK),
    [LIBC_MEANS_PROTECTION] = S(PROTECTION),
    [LIBC_MEANS_MAP_FLAGS] = S(MAP_TYPE) | S(MAP),
    [LIBC_MEANS_MOUNT_FLAGS] = S(MOUNT),
    [LIBC_MEANS_UNMOUNT_FLAGS] = S(UNMOUNT),
    [LIBC_MEANS_INOTIFY_MASK] = S(INOTIFY),
    [LIBC_MEANS_RESOLVE_FLAGS] = S(RESOLVE),
    [LIBC_MEANS_SOCKET_DOMAIN] = S(DOMAIN),
    [LIBC_MEANS_SOCKET_TYPE] = S(SOCKET_TYPE) | S(SOCKET),
    [LIBC_MEANS_SOCKET_FLAGS] = S(SOCKET),
    [LIBC_MEANS_SOCKET_LEVEL] = S(LEVEL),
    [LIBC_MEANS_SOCKET_OPTION] = S(SOCKET_OPTION) | S(IP_OPTION) | S(TCP_OPTION) | S(IPV6_OPTION),
    [LIBC_MEANS_MESSAGE_FLAGS] = S(MESSAGE),
    [LIBC_MEANS_SHUTDOWN_MODE] = S(SHUTDOWN),
    [LIBC_MEANS_EPOLL_OPERATION] = S(EPOLL),
    [LIBC_MEANS_LOOKUP_ERROR] = S(LOOKUP),
    [LIBC_MEANS_FUTEX_OPERATION] = S(FUTEX_COMMAND) | S(FUTEX),
    [LIBC_MEANS_SIGNAL] = S(SIGNAL),
    [LIBC_MEANS_CLONE_FLAGS] = S(CLONE) | S(SIGNAL),
    [LIBC_MEANS_WAIT_OPTIONS] = S(WAIT),
    [LIBC_MEANS_WAIT_STATUS] = S(SIGNAL),
    [LIBC_MEANS_DLOPEN_FLAGS] = S(DLOPEN),
    [MEANS_FCNTL_ARGUMENT] = S(ACCESS_KIND) | S(OPEN) | S(FD_FLAG),
    [MEANS_FD_FLAGS] = S(FD_FLAG),
    [MEANS_SOL_SOCKET_OPTION] = S(SOCKET_OPTION),
    [MEANS_IP_OPTION] = S(IP_OPTION),
    [MEANS_TCP_OPTION] = S(TCP_OPTION),
    [MEANS_IPV6_OPTION] = S(IPV6_OPTION),
};

bool meaning_has_names(unsigned meaning) {
  return sets_of[meaning];
}

/* Constants */

enum { NOT_POWER = MACHINE_UNKNOWN & ~MACHINE_POWER };
#define ROW(set, name, value) {#name, SET_##set, MACHINE_UNKNOWN, (uint32_t)(value)},
#define ROW_OF(set, name, value, machines) {#name, SET_##set, machines, value},

static const struct row {
  char name[26];
  uint8_t set, machines;
  uint32_t value;
} rows[] = {CONSTANTS(ROW, ROW_OF)};
enum { ROWS = sizeof rows / sizeof *rows };

unsigned constant_named(const char *name) {
  for (unsigned i = 0; i < ROWS; i++)
    if (!strcmp(rows[i].name, name))
      return i + 1;
  return 0;
}

const char *constant_name(unsigned constant) {
  return constant <= ROWS ? rows[constant - 1].name : NULL;
}

bool constant_fits(unsigned constant, unsigned meaning) {
  return constant && sets_of[meaning] >> rows[constant - 1].set & 1;
}

static bool applies(const struct row *row, unsigned machine) {
  return (row->machines & machine) == machine;
}

/* A signal shares its field only in a wait status and in the flags of clone(). */
static struct constant_bits bits_of(const struct row *row, unsigned meaning) {
  uint32_t mask = meaning == LIBC_MEANS_SIGNAL ? UINT32_MAX : masks[row->set];
  return (struct constant_bits){row->value, mask ?: row->value ?: UINT32_MAX, !mask};
}

bool constant_bits(unsigned constant, unsigned meaning, unsigned machine, uint32_t seen,
                   struct constant_bits *bits) {
  if (!constant_fits(constant, meaning))
    return false;
  bool found = false;
  const struct row *first = &rows[constant - 1], *row = first;
  do
    if (applies(row, machine) && (!found || row->value == seen)) {
      *bits = bits_of(row, meaning);
      found = true;
    }
  while (++row < rows + ROWS && !memcmp(row->name, first->name, sizeof row->name));
  return found;
}

/* Names of values */

static const struct row *first_of(unsigned set) {
  unsigned low = 0, high = ROWS;
  while (low < high) {
    unsigned middle = (low + high) / 2;
    if (rows[middle].set < set)
      low = middle + 1;
    else
      high = middle;
  }
  return rows + low;
}

/* Adds the names of `sets` that the value has, and returns the bits that are left. */
static uint32_t add_names(struct text *text, uint64_t sets, unsigned meaning, unsigned machine,
                          uint32_t value) {
  uint32_t left = value;
  for (; sets; sets &= sets - 1) {
    unsigned set = __builtin_ctzll(sets);
    for (const struct row *row = first_of(set); row < rows + ROWS && row->set == set; row++) {
      struct constant_bits bits = bits_of(row, meaning);
      if (((bits.value ? left : value) & bits.mask) != bits.value || !applies(row, machine))
        continue;
      text_add(text, text->length ? "|" : "");
      text_add(text, row->name);
      left &= ~bits.mask;
      if (!bits.is_flag || !left)
        break;
    }
  }
  return left;
}

static void add_mode(struct text *text, unsigned machine, uint32_t mode) {
  mode = add_names(text, S(FILE_TYPE), LIBC_MEANS_FILE_MODE, machine, mode);
  char digits[16] = "", *first = digits + sizeof digits - 1;
  for (; mode; mode /= 8)
    *--first = (char)('0' + mode % 8);
  if (*first || text->length)
    text_format(text, "%s0%s", text->length ? "|" : "", first);
}

static void add_wait_status(struct text *text, unsigned machine, uint32_t status) {
  enum { SIGNAL_BITS = 0x7f, STOPPED = 0x7f, CORE = 0x80, CONTINUED = 0xffff };
  if (status >= CONTINUED) {
    text_add(text, status == CONTINUED ? "continued" : "");
    return;
  }
  if (!(status & SIGNAL_BITS)) {
    text_format(text, "exited(%u)", status >> 8);
    return;
  }
  bool is_stopped = (status & SIGNAL_BITS) == STOPPED;
  uint32_t signal = is_stopped ? status >> 8 : status & SIGNAL_BITS;
  char array[sizeof rows->name];
  struct text name = text_in(array, sizeof array);
  if (add_names(&name, S(SIGNAL), LIBC_MEANS_SIGNAL, machine, signal) || !signal)
    text_format(&name, "%u", signal);
  text_format(text, "%s(%s%s)", is_stopped ? "stopped" : "killed", array,
              !is_stopped && status & CORE ? ",core" : "");
}

size_t name_of_value(char name[VALUE_NAME_SIZE], unsigned meaning, unsigned machine,
                     int64_t value) {
  if (!value && meaning == LIBC_MEANS_ERRNO)
    return 0;
  struct text text = text_in(name, VALUE_NAME_SIZE);
  if (meaning == LIBC_MEANS_FILE_MODE) {
    add_mode(&text, machine, value);
  } else if (meaning == LIBC_MEANS_WAIT_STATUS) {
    add_wait_status(&text, machine, value);
  } else {
    uint64_t left = add_names(&text, sets_of[meaning], meaning, machine, value);
    left |= value < 0 ? 0 : value & ~(uint64_t)UINT32_MAX;
    if (left && text.length)
      text_format(&text, "|0x%llx", (unsigned long long)left);
  }
  return text.length;
}
