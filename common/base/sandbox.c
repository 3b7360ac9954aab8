/* An interpreter for the part of classic BPF that seccomp accepts. */
#include "common/base/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#define THIS_ARCH AUDIT_ARCH_X86_64
#elif defined(__i386__)
#define THIS_ARCH AUDIT_ARCH_I386
#elif defined(__aarch64__)
#define THIS_ARCH AUDIT_ARCH_AARCH64
#elif defined(__s390x__)
#define THIS_ARCH AUDIT_ARCH_S390X
#else
#define THIS_ARCH 0 /* Filters refuse it, which is the safe side. */
#endif

enum { MAX_FILTERS = 32 };

static struct {
  const struct sock_filter *code;
  unsigned length;
  bool all_threads;
} filters[MAX_FILTERS];
unsigned sandbox_filter_count;
bool (*sandbox_spares_thread)(void);

void sandbox_add(const struct sock_filter *code, unsigned length, bool all_threads) {
  unsigned count = sandbox_filter_count;
  if (count == MAX_FILTERS) {
    filters[0].length = 0;
    return;
  }
  filters[count].all_threads = all_threads;
  filters[count].code = code;
  filters[count].length = code ? length : 0;
  /* Pairs with the acquire in sandbox_allows(): a filter is whole before it counts. */
  __atomic_store_n(&sandbox_filter_count, count + 1, __ATOMIC_RELEASE);
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b) {
  switch (operation) {
  case BPF_ADD:
    return a + b;
  case BPF_SUB:
    return a - b;
  case BPF_MUL:
    return a * b;
  case BPF_DIV:
    return b ? a / b : 0;
  case BPF_OR:
    return a | b;
  case BPF_AND:
    return a & b;
  case BPF_XOR:
    return a ^ b;
  case BPF_LSH:
    return a << (b & 31);
  case BPF_RSH:
    return a >> (b & 31);
  default:
    return -a;
  }
}

static uint32_t jump_length(const struct sock_filter *step, uint32_t a, uint32_t b) {
  switch (BPF_OP(step->code)) {
  case BPF_JA:
    return step->k;
  case BPF_JEQ:
    return a == b ? step->jt : step->jf;
  case BPF_JGT:
    return a > b ? step->jt : step->jf;
  case BPF_JGE:
    return a >= b ? step->jt : step->jf;
  default:
    return a & b ? step->jt : step->jf;
  }
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *call,
                     const uint32_t *memory) {
  uint32_t value = 0;
  switch (BPF_MODE(step->code)) {
  case BPF_ABS:
    if (step->k <= sizeof *call - sizeof value)
      memcpy(&value, (const char *)call + step->k, sizeof value);
    return value;
  case BPF_LEN:
    return sizeof *call;
  case BPF_MEM:
    return memory[step->k % BPF_MEMWORDS];
  default:
    return step->k;
  }
}

static uint32_t run(const struct sock_filter *code, unsigned length,
                    const struct seccomp_data *call) {
  uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
  for (uint64_t at = 0; at < length; at++) {
    const struct sock_filter *step = &code[at];
    uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
    switch (BPF_CLASS(step->code)) {
    case BPF_LD:
      a = load(step, call, memory);
      break;
    case BPF_LDX:
      x = load(step, call, memory);
      break;
    case BPF_ST:
      memory[step->k % BPF_MEMWORDS] = a;
      break;
    case BPF_STX:
      memory[step->k % BPF_MEMWORDS] = x;
      break;
    case BPF_ALU:
      a = calculate(BPF_OP(step->code), a, operand);
      break;
    case BPF_JMP:
      at += jump_length(step, a, operand);
      break;
    case BPF_RET:
      return BPF_RVAL(step->code) == BPF_A ? a : step->k;
    default:
      if (BPF_MISCOP(step->code) == BPF_TAX)
        x = a;
      else
        a = x;
    }
  }
  return SECCOMP_RET_KILL_PROCESS;
}

static bool passes(const struct sock_filter *code, unsigned length,
                   const struct seccomp_data *call) {
  uint32_t action = run(code, length, call) & SECCOMP_RET_ACTION_FULL;
  return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool sandbox_filter_allows(const struct sock_filter *code, unsigned length, long number) {
  return passes(code, length, &(struct seccomp_data){.nr = (int)number, .arch = THIS_ARCH});
}

bool sandbox_allows(long number, const long arguments[6]) {
  struct seccomp_data call = {.nr = (int)number, .arch = THIS_ARCH};
  for (int i = 0; i < 6; i++)
    call.args[i] = (unsigned long)arguments[i];
  unsigned count = __atomic_load_n(&sandbox_filter_count, __ATOMIC_ACQUIRE);
  /* A filter for all threads brings the earlier ones along. */
  bool (*spares)(void) = __atomic_load_n(&sandbox_spares_thread, __ATOMIC_RELAXED);
  bool is_spared = count && spares && spares();
  while (is_spared && count && !filters[count - 1].all_threads)
    count--;
  for (unsigned i = 0; i < count; i++)
    if (!passes(filters[i].code, filters[i].length, &call))
      return false;
  return true;
}
