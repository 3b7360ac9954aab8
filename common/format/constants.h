/* The names of errors, flags, modes, commands and signals in the fields of libc's events, for rules
 * and for output. It allocates nothing, and its tables need no relocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/format/libc.h"

/* Families of processors that number their constants alike. Several bits stand for "one of these",
 * and give only the names that they share. */
enum machine {
  MACHINE_X86 = 1,
  MACHINE_ARM = 2,
  MACHINE_POWER = 4,
  MACHINE_GENERIC = 8,
  MACHINE_UNKNOWN = 15,
  MACHINE_OTHER = 16, /* It has no names. */
};

/* The value of ENV_MACHINE in what this build records. */
const char *own_machine_name(void);
unsigned machine_named(const char *name);
/* By the path of a module; 0 unless that is a dynamic linker. */
unsigned machine_of_linker(const char *path, size_t length);

/* A `meaning` below is an enum libc_meaning, or one of these. */
enum {
  MEANS_FCNTL_ARGUMENT = 240,
  MEANS_FD_FLAGS,
  MEANS_SOL_SOCKET_OPTION,
  MEANS_IP_OPTION,
  MEANS_TCP_OPTION,
  MEANS_IPV6_OPTION,
  MEANS_NOTHING_KNOWN, /* The field is not in the table of libc events. */
};

unsigned field_meaning(const char *event_name, const char *field);

/* These depend on the field before them, which is an i32. */
static inline bool meaning_is_open(unsigned meaning) {
  return meaning == LIBC_MEANS_SOCKET_OPTION || meaning == MEANS_FCNTL_ARGUMENT;
}
unsigned meaning_after(unsigned meaning, int32_t field_before);

bool meaning_has_names(unsigned meaning);

/* A constant's number, from 1; or 0. */
unsigned constant_named(const char *name);
/* NULL past the last. */
const char *constant_name(unsigned constant);
bool constant_fits(unsigned constant, unsigned meaning);

/* A field has a constant if its bits under `mask` are `value`. */
struct constant_bits {
  uint32_t value, mask;
  bool is_flag; /* Else the mask holds one of several values. */
};
/* False where a field of that meaning and machine cannot have it. Of a name with two numbers, it
 * gives the one that `seen` has. */
bool constant_bits(unsigned constant, unsigned meaning, unsigned machine, uint32_t seen,
                   struct constant_bits *bits);

/* "ENOENT", "O_WRONLY|O_CREAT|0x4000000", "0644", "killed(SIGSEGV)". Returns the length, which is 0
 * where the number says as much. */
enum { VALUE_NAME_SIZE = 512 };
size_t name_of_value(char name[VALUE_NAME_SIZE], unsigned meaning, unsigned machine, int64_t value);
