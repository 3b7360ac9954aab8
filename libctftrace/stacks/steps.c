/* Asks libunwind for one step, in a form that can be repeated without it.
 *
 * Its local unwinder takes the loader's lock, keeps a pipe, allocates thread-local storage and
 * never forgets an unloaded library. So we use its interface for other address spaces, and show it
 * a made-up thread: each register, and each word that it reads from the stack, has a value far from
 * any other. The caller's registers then show which values they were computed from. */
#include "libctftrace/stacks/steps.h"

#include <libunwind.h>

#include "common/elf/peek.h"
#include "libctftrace/stacks/frame_rules.h"
#include "libctftrace/stacks/isolation.h"
#include "libctftrace/stacks/machine.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/state/lock.h"

#define WORD ((int)sizeof(uintptr_t))

static bool ready;

bool steps_ready(void) {
  return __atomic_load_n(&ready, __ATOMIC_ACQUIRE);
}

struct step step_by_guess(void) {
  if (!HAS_FRAME_CHAIN)
    return (struct step){.kind = STEP_END};
  return (struct step){STEP_GUESS, .sp = {2 * WORD, BASE_FP, false}, .fp = {0, BASE_FP, true},
                       .address = {WORD, BASE_FP, true}};
}

#ifdef CALL_ON_STACK

#define TEXT_OF_(name) #name
#define TEXT_OF(name) TEXT_OF_(name)
#define LIBRARY "libunwind-" TEXT_OF(UNW_TARGET) ".so.8"

/* Exported for users of this interface, such as perf, though no header declares it. */
#define unw_search_table UNW_OBJ(dwarf_search_unwind_table)
int unw_search_table(unw_addr_space_t space, unw_word_t at, unw_dyn_info_t *table,
                     unw_proc_info_t *info, int need_unwind_info, void *context);

static struct {
  typeof(&unw_create_addr_space) create_addr_space;
  typeof(&unw_init_remote) init_remote;
  typeof(&unw_step) step;
  typeof(&unw_get_reg) get_reg;
  typeof(&unw_search_table) search_table;
  unw_addr_space_t space;
  bool is_started;
} library;

/* Made-up values are numbered: first the registers, by enum base, then the words that were read.
 * Each stands in the middle of its own span of numbers, which bounds the size of a frame. */
enum { FIRST_READ = BASE_CALLER_SP + 1, VALUES = 32 };
#define SPAN ((uintptr_t)1 << (WORD == 8 ? 28 : 24))

static struct {
  const struct object *object;
  uintptr_t at;
  uintptr_t origin; /* Of the spans, which lie clear of the object. */
  uintptr_t read_from[VALUES];
  unsigned values;
  uintptr_t readable_block;
  bool described;
  struct step answer;
} question;

static uintptr_t made_up(unsigned number) {
  return question.origin + number * SPAN + SPAN / 2;
}

/* At least VALUES where the value is not made up. */
static uintptr_t number_of(uintptr_t value) {
  return (value - question.origin) / SPAN;
}

static int read_stack(uintptr_t address, unw_word_t *value) {
  unsigned number = FIRST_READ;
  while (number < question.values && question.read_from[number] != address)
    number++;
  if (number == VALUES)
    return -UNW_ENOMEM;
  question.values += number == question.values;
  question.read_from[number] = address;
  *value = made_up(number);
  return 0;
}

static bool object_has(uintptr_t address) {
  if (address < question.object->start || peek_block_of(address) >= question.object->end)
    return false;
  if (peek_block_of(address) != question.readable_block && peek_readable(address) == PEEK_NO)
    return false;
  question.readable_block = peek_block_of(address);
  return true;
}

__attribute__((no_sanitize("address", "thread", "undefined"))) static int
access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
              void *context) {
  (void)space, (void)context;
  if (write)
    return -UNW_EINVAL;
  if (number_of(address) < VALUES)
    return read_stack(address, value);
  if (!object_has(address) || !object_has(address + WORD - 1))
    return -UNW_EINVAL;
  *value = *(const unw_word_t *)address;
  return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context) {
  (void)space, (void)context;
  if (write)
    return -UNW_EREADONLYREG;
  if (number == DWARF_SP)
    *value = made_up(BASE_SP);
  else if (number == DWARF_FP)
    *value = made_up(BASE_FP);
  else if (number == DWARF_LINK && question.described)
    *value = made_up(BASE_LINK);
  else if (number == UNW_REG_IP || number == DWARF_LINK)
    *value = question.at;
  else
    *value = made_up(BASE_NONE);
  return 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t at, unw_proc_info_t *info,
                          int need_unwind_info, void *context) {
  const struct object *object = question.object;
  const struct table_header *header = (const struct table_header *)object->eh_frame_hdr;
  if (!object_has((uintptr_t)header) || !object_has((uintptr_t)(header + 1) - 1) ||
      !table_is_usual(header))
    return -UNW_ENOINFO;
  unw_dyn_info_t table = {
      .start_ip = object->start,
      .end_ip = object->end,
      .format = UNW_INFO_FORMAT_REMOTE_TABLE,
      .u.rti = {.segbase = (uintptr_t)header,
                .table_len = (uintptr_t)header->count * PAIR_SIZE / WORD,
                .table_data = (uintptr_t)(header + 1)},
  };
  int error = library.search_table(space, at, &table, info, need_unwind_info, context);
  question.described |= error >= 0;
  return error;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context) {
  (void)space, (void)info, (void)context;
}

static int find_generated_code(unw_addr_space_t space, unw_word_t *list, void *context) {
  (void)space, (void)list, (void)context;
  return -UNW_ENOINFO;
}

/* Says how `value` came from the registers. A realigned frame keeps its caller's stack pointer in
 * memory, and other values relative to that. */
static struct source source_of(uintptr_t value, uintptr_t caller_sp) {
  uintptr_t number = number_of(value);
  bool stored = number >= FIRST_READ && number < question.values && value == made_up(number);
  if (stored) {
    value = question.read_from[number];
    number = number_of(value);
  }
  if (number < BASE_CALLER_SP)
    return (struct source){(int32_t)(value - made_up(number)), number, stored};
  if (caller_sp && number == number_of(caller_sp))
    return (struct source){(int32_t)(value - caller_sp), BASE_CALLER_SP, stored};
  return (struct source){.base = BASE_NONE};
}

static bool is_saved_in_frame(struct source source, struct source sp) {
  return source.base == BASE_SP && source.stored && source.offset >= 0 &&
         source.offset <= sp.offset - WORD;
}

static enum step_kind kind_of(struct step step) {
  if (step.sp.base == BASE_NONE || step.address.base == BASE_NONE)
    return STEP_END;
  if (step.sp.base != BASE_SP)
    return STEP_CALL;
  /* On x86, only a signal frame keeps the stack pointer at a fixed place. Elsewhere it passes for a
   * call, which at worst names the instruction before the interrupted one. */
  if (step.sp.stored)
    return DWARF_LINK < 0 ? STEP_SIGNAL : STEP_CALL;
  bool fp_kept = step.fp.base == BASE_FP && !step.fp.stored && !step.fp.offset;
  return is_saved_in_frame(step.address, step.sp) &&
                 (fp_kept || is_saved_in_frame(step.fp, step.sp))
             ? STEP_PLAIN
             : STEP_CALL;
}

static void ask(void) {
  unw_cursor_t cursor;
  unw_word_t sp, fp, address;
  int stepped = library.init_remote(&cursor, library.space, NULL);
  if (stepped >= 0)
    stepped = library.step(&cursor);
  question.answer = question.described && stepped == 0 ? (struct step){0} : step_by_guess();
  if (!question.described || stepped <= 0 || library.get_reg(&cursor, UNW_REG_SP, &sp) < 0 ||
      library.get_reg(&cursor, DWARF_FP, &fp) < 0 ||
      library.get_reg(&cursor, UNW_REG_IP, &address) < 0)
    return;
  struct step step = {
      .sp = source_of(sp, 0), .fp = source_of(fp, sp), .address = source_of(address, sp)};
  step.kind = kind_of(step);
  if (step.kind != STEP_END)
    question.answer = step;
}

void steps_prepare_in_place(void) {
  __atomic_store_n(&ready, true, __ATOMIC_RELEASE);
}

struct step step_work_out(const struct object *object, uintptr_t at) {
  if (!library.is_started) {
    struct step step;
    if (!frame_rules_read(object, at, &step))
      return step_by_guess();
    step.kind = kind_of(step);
    return step;
  }
  uintptr_t quarter = UINTPTR_MAX / 4 + 1;
  question =
      (typeof(question)){object, at, .origin = object->start < 2 * quarter ? 3 * quarter : quarter,
                         .values = FIRST_READ};
  run_isolated(ask);
  return question.answer;
}

struct step step_from_entry(void) {
  struct step step = {STEP_CALL, .sp = {0, BASE_SP, false}, .fp = {0, BASE_FP, false},
                      .address = {0, BASE_LINK, false}};
  if (DWARF_LINK < 0) {
    step.sp.offset = WORD;
    step.address = (struct source){0, BASE_SP, true};
  }
  return step;
}

/* The first cursor makes the library set itself up. */
static void start_library(void) {
  unw_cursor_t cursor;
  library.init_remote(&cursor, library.space, NULL);
}

static bool find_functions(void *handle) {
#define FIND(name) (library.name = dlsym(handle, TEXT_OF(unw_##name)))
  return FIND(create_addr_space) && FIND(init_remote) && FIND(step) && FIND(get_reg) &&
         FIND(search_table);
}

const char *steps_prepare(void) {
  static unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                      .put_unwind_info = release_procedure,
                                      .get_dyn_info_list_addr = find_generated_code,
                                      .access_mem = access_memory,
                                      .access_reg = access_register};
  if (!_r_debug.r_ldbase)
    return "this program is linked statically, and cannot load libunwind";
  /* In the global scope, its _Unwind_* functions would take over the host's exceptions. */
  void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!handle || !find_functions(handle)) {
    (void)dlerror(); /* The host must not find our error there. */
    return "cannot load " LIBRARY "; install libunwind";
  }
  modules_adopt_new();
  const struct module *module = module_at((uintptr_t)library.step);
  library.space = library.create_addr_space(&accessors, 0);
  process_lock();
  bool started =
      module && library.space && isolation_prepare(&module->object) && run_isolated(start_library);
  library.is_started = started;
  __atomic_store_n(&ready, ready || started, __ATOMIC_RELEASE);
  process_unlock();
  return started ? NULL : "cannot set up " LIBRARY;
}

#else

const char *steps_prepare(void) {
  return "this processor's stacks are not supported";
}

void steps_prepare_in_place(void) {}

struct step step_work_out(const struct object *object, uintptr_t at) {
  (void)object, (void)at;
  return (struct step){.kind = STEP_END};
}

struct step step_from_entry(void) {
  return (struct step){.kind = STEP_END};
}

#endif
