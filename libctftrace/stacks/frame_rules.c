/* Runs DWARF's call frame instructions, for the three registers that a step has. */
#include "libctftrace/stacks/frame_rules.h"

#include <libunwind.h>
#include <string.h>

#include "libctftrace/stacks/machine.h"

#ifdef CALL_ON_STACK

/* Past `end`, it reads zeros. */
struct input {
  uintptr_t at, end;
};

static uint64_t take(struct input *in, size_t size) {
  union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } value = {.u64 = 0};
  if (in->at + size <= in->end)
    memcpy(&value, (const void *)in->at, size);
  in->at += size;
  return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static int64_t take_leb(struct input *in, bool is_signed) {
  uint64_t value = 0, byte;
  unsigned shift = 0;
  do {
    byte = take(in, 1);
    value |= (byte & 0x7f) << shift;
    shift += 7;
  } while (byte & 0x80 && shift < 56);
  return (int64_t)(is_signed && byte & 0x40 ? value | ~0ULL << shift : value);
}

static struct input take_part(struct input *in, uint64_t size) {
  struct input part = {in->at, size <= in->end - in->at && in->at <= in->end ? in->at + size : 0};
  in->at = part.end ?: in->end;
  return part;
}

/* Of an encoded pointer; 0 for the rare forms that have no fixed size. */
static size_t pointer_size(uint64_t encoding) {
  return (size_t[8]){sizeof(void *), 0, 2, 4, 8}[encoding & 7];
}

struct common_entry {
  int64_t code_unit, data_unit, address_register;
  size_t pointer_size;
  bool has_extras;
  struct input program;
};

static struct input entry_at(const struct object *object, uintptr_t at) {
  struct input in = {at, at < object->start ? 0 : object->end};
  return take_part(&in, take(&in, 4));
}

static struct common_entry read_common_entry(struct input in) {
  struct common_entry entry = {.pointer_size = sizeof(void *)};
  in.at += 4;
  uint64_t version = take(&in, 1);
  struct input letters = in;
  while (take(&in, 1))
    continue;
  entry.code_unit = take_leb(&in, false);
  entry.data_unit = take_leb(&in, true);
  entry.address_register = version == 1 ? (int64_t)take(&in, 1) : take_leb(&in, false);
  entry.has_extras = take(&letters, 1) == 'z';
  struct input extras = take_part(&in, entry.has_extras ? take_leb(&in, false) : 0);
  for (uint64_t letter; entry.has_extras && (letter = take(&letters, 1));) {
    size_t size = strchr("RPL", (int)letter) ? pointer_size(take(&extras, 1)) : 0;
    if (letter == 'R')
      entry.pointer_size = size;
    extras.at += letter == 'P' ? size : 0;
  }
  entry.program = in;
  return entry;
}

enum { MOST_REMEMBERED = 8 };

static struct machine {
  struct common_entry common;
  uintptr_t at, wanted;
  struct step row, first_row, remembered[MOST_REMEMBERED];
  unsigned depth;
} machine;

static struct source in_register(int64_t number, int64_t offset) {
  enum base base = number == DWARF_SP     ? BASE_SP
                   : number == DWARF_FP   ? BASE_FP
                   : number == DWARF_LINK ? BASE_LINK
                                          : BASE_NONE;
  return (struct source){(int32_t)offset, base, false};
}

static struct source in_frame(int64_t units) {
  return (struct source){(int32_t)(units * machine.common.data_unit), BASE_CALLER_SP, true};
}

static struct source *rule_of(struct step *row, int64_t number) {
  static struct source other;
  return number == machine.common.address_register ? &row->address
         : number == DWARF_FP                      ? &row->fp
                                                   : &other;
}

/* Compilers and libc use a register plus an offset, and the word there. The one other expression is
 * that of x86's PLT, whose entries push a word at their eleventh byte. */
static struct source take_expression(struct input *in, bool is_address) {
  enum { DEREFERENCE = 0x06, FIRST_REGISTER = 0x70 };
  struct input code = take_part(in, take_leb(in, false));
  int64_t number = (int64_t)take(&code, 1) - FIRST_REGISTER;
  struct source source = in_register(number, take_leb(&code, true));
  uint64_t next = take(&code, 1);
  source.stored = is_address || next == DEREFERENCE;
  if (DWARF_LINK < 0 && !is_address &&
      next == FIRST_REGISTER + (uint64_t)machine.common.address_register)
    source.offset += machine.wanted % 16 >= 11 ? sizeof(void *) : 0;
  else if (code.at < code.end || (next && (is_address || next != DEREFERENCE)))
    source.base = BASE_NONE;
  return source;
}

enum instruction {
  NOTHING = 0x00,
  ADVANCE_1 = 0x02,
  ADVANCE_2,
  ADVANCE_4,
  OFFSET_EXTENDED,
  RESTORE_EXTENDED,
  UNDEFINED,
  SAME_VALUE,
  REGISTER,
  REMEMBER_STATE,
  RESTORE_STATE,
  DEF_CFA,
  DEF_CFA_REGISTER,
  DEF_CFA_OFFSET,
  DEF_CFA_EXPRESSION,
  EXPRESSION,
  OFFSET_EXTENDED_SIGNED,
  DEF_CFA_SIGNED,
  DEF_CFA_OFFSET_SIGNED,
  TOGGLE_SIGNING = 0x2d,
  ARGUMENTS_SIZE,
  /* These have their first operand in the low bits. */
  ADVANCE = 0x40,
  OFFSET = 0x80,
  RESTORE = 0xc0,
};

static bool change_rule(struct input *in, enum instruction instruction, int64_t number) {
  struct source *rule = rule_of(&machine.row, number);
  if (instruction == OFFSET || instruction == OFFSET_EXTENDED ||
      instruction == OFFSET_EXTENDED_SIGNED)
    *rule = in_frame(take_leb(in, instruction == OFFSET_EXTENDED_SIGNED));
  else if (instruction == RESTORE || instruction == RESTORE_EXTENDED)
    *rule = *rule_of(&machine.first_row, number);
  else if (instruction == UNDEFINED || instruction == SAME_VALUE)
    *rule = instruction == UNDEFINED ? (struct source){0} : in_register(number, 0);
  else if (instruction == REGISTER)
    *rule = in_register(take_leb(in, false), 0);
  else if (instruction == EXPRESSION)
    *rule = take_expression(in, true);
  else
    return false;
  return true;
}

static bool run_one(struct input *in) {
  struct source *sp = &machine.row.sp;
  unsigned byte = take(in, 1), instruction = byte >= ADVANCE ? byte & RESTORE : byte;
  bool is_signed = instruction == DEF_CFA_SIGNED || instruction == DEF_CFA_OFFSET_SIGNED;
  switch (instruction) {
  case ADVANCE:
  case ADVANCE_1:
  case ADVANCE_2:
  case ADVANCE_4:
    machine.at += machine.common.code_unit *
                  (byte >= ADVANCE ? byte - ADVANCE : take(in, 1 << (byte - ADVANCE_1)));
    return true;
  case REMEMBER_STATE:
    machine.remembered[machine.depth % MOST_REMEMBERED] = machine.row;
    return ++machine.depth <= MOST_REMEMBERED;
  case RESTORE_STATE:
    machine.row = machine.remembered[--machine.depth % MOST_REMEMBERED];
    return machine.depth < MOST_REMEMBERED;
  case DEF_CFA_REGISTER:
    *sp = in_register(take_leb(in, false), sp->offset);
    return true;
  case DEF_CFA:
  case DEF_CFA_SIGNED:
    *sp = in_register(take_leb(in, false), 0);
    __attribute__((fallthrough));
  case DEF_CFA_OFFSET:
  case DEF_CFA_OFFSET_SIGNED:
    sp->offset = (int32_t)(take_leb(in, is_signed) * (is_signed ? machine.common.data_unit : 1));
    return true;
  case DEF_CFA_EXPRESSION:
    *sp = take_expression(in, false);
    return true;
  case ARGUMENTS_SIZE:
    take_leb(in, false);
    return true;
  case NOTHING:
  case TOGGLE_SIGNING:
    return true;
  default:
    return change_rule(in, instruction, byte >= ADVANCE ? byte - instruction : take_leb(in, false));
  }
}

static bool run(struct input program) {
  while (program.at < program.end && machine.at <= machine.wanted)
    if (!run_one(&program))
      return false;
  return true;
}

/* The last function that begins at or before `at`: its start, and its entry. */
static const int32_t *find_function(const struct object *object, uintptr_t at) {
  const struct table_header *header = (const struct table_header *)object->eh_frame_hdr;
  if (!header || !table_is_usual(header) ||
      header->count > (object->end - (uintptr_t)(header + 1)) / PAIR_SIZE)
    return NULL;
  const int32_t *pairs = (const int32_t *)(header + 1);
  size_t low = 0, high = header->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (object->eh_frame_hdr + pairs[2 * middle] <= at)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &pairs[2 * (low - 1)] : NULL;
}

static struct source without_caller_sp(struct source source, struct source sp) {
  if (source.base != BASE_CALLER_SP || sp.stored)
    return source;
  return (struct source){sp.offset + source.offset, sp.base, source.stored};
}

bool frame_rules_read(const struct object *object, uintptr_t at, struct step *step) {
  const int32_t *function = find_function(object, at);
  if (!function)
    return false;
  struct input in = entry_at(object, object->eh_frame_hdr + function[1]);
  uintptr_t origin = in.at;
  machine = (struct machine){read_common_entry(entry_at(object, origin - take(&in, 4))),
                             object->eh_frame_hdr + function[0], .wanted = at};
  machine.row.fp = in_register(DWARF_FP, 0);
  machine.row.address = in_register(machine.common.address_register, 0);
  in.at += machine.common.pointer_size;
  if (at - machine.at >= take(&in, machine.common.pointer_size) || !run(machine.common.program))
    return false;
  machine.first_row = machine.row;
  take_part(&in, machine.common.has_extras ? take_leb(&in, false) : 0);
  if (!run(in) || machine.row.sp.base == BASE_NONE)
    return false;
  *step = (struct step){.sp = machine.row.sp,
                        .fp = without_caller_sp(machine.row.fp, machine.row.sp),
                        .address = without_caller_sp(machine.row.address, machine.row.sp)};
  return true;
}

#endif
