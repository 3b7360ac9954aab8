/* The relays, and the move of a signal frame; see relay.h. */
#include "libctftrace/sampler/relay.h"

#include <string.h>
#include <ucontext.h>

#include "common/base/sys.h"
#include "libctftrace/ring/layout.h"
#include "libctftrace/sampler/action.h"
#include "libctftrace/state/signal_stack.h"

#define RELAY_COUNT 128
#define RELAY_SIZE 16

/* A relay stands for one handler for good. So code that has read one past our wrappers can call it,
 * or install it again. */
static void *handlers[RELAY_COUNT];
static bool is_started;

#if HAS_RELAYS
#define QUOTED(number) #number
#define AS_TEXT(macro) QUOTED(macro)

__attribute__((visibility("hidden"))) extern char relays[];

/* Each passes its index to relay_prepare(), and adds the distance that it gets back to the stack
 * pointer and to the handler's two pointers. */
/* clang-format off */
__asm__(".pushsection .text\n .globl relays\n .hidden relays\n .type relays, @function\n"
        ".balign " AS_TEXT(RELAY_SIZE) "\n"
        "relays: .cfi_startproc\n"
        ".set .Lrelay, 0\n"
        ".rept " AS_TEXT(RELAY_COUNT) "\n"
        "  endbr64; mov $.Lrelay, %ecx; jmp 1f\n"
        "  .balign " AS_TEXT(RELAY_SIZE) "\n"
        "  .set .Lrelay, .Lrelay + 1\n"
        ".endr\n"
        "1: sub $24, %rsp; .cfi_adjust_cfa_offset 24\n"
        "mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp)\n"
        "mov %ecx, %edi; lea 24(%rsp), %rsi; call relay_prepare; mov %rdx, %r11\n"
        "mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx\n"
        "add %rax, %rsi; add %rax, %rdx; lea 24(%rsp, %rax), %rsp; .cfi_adjust_cfa_offset -24\n"
        "xor %eax, %eax; jmp *%r11\n"
        ".cfi_endproc\n .size relays, . - relays\n .popsection");
/* clang-format on */

/* As the kernel leaves it for a handler. The siginfo and the state of the FPU lie above. */
struct signal_frame {
  void *restorer;
  ucontext_t context;
};

enum { RED_ZONE = 128, FPU_ALIGNMENT = 64 };

static bool is_relay(uintptr_t address) {
  uintptr_t offset = address - (uintptr_t)relays;
  return offset < (uintptr_t)RELAY_COUNT * RELAY_SIZE && offset % RELAY_SIZE == 0;
}

/* Copies a frame from our stack to the program's, and returns the distance. It is 0 where the frame
 * has to stay: there is no room, or it has interrupted something that still needs our stack. */
static uintptr_t move_frame(struct signal_frame *frame) {
  uintptr_t from = (uintptr_t)frame,
            end = (uintptr_t)own()->signal_stack + own()->signal_stack_size;
  if (!own()->held_stack_size || !signal_stack_has(from))
    return 0;
  greg_t *interrupted = frame->context.uc_mcontext.gregs;
  if (signal_stack_has(interrupted[REG_RSP])) {
    /* For signals that are pending together, the kernel makes all frames before any handler runs.
     */
    struct signal_frame *outer = (void *)interrupted[REG_RSP];
    bool is_unstarted =
        is_relay(interrupted[REG_RIP]) && interrupted[REG_RDX] == (greg_t)&outer->context;
    greg_t distance = is_unstarted ? (greg_t)move_frame(outer) : 0;
    if (!distance)
      return 0;
    end = (uintptr_t)outer - RED_ZONE;
    interrupted[REG_RSP] += distance;
    interrupted[REG_RSI] += distance;
    interrupted[REG_RDX] += distance;
  }
  uintptr_t bottom = (uintptr_t)own()->held_stack, sp = interrupted[REG_RSP];
  uintptr_t top = held_stack_has(sp) ? sp - RED_ZONE : bottom + own()->held_stack_size;
  uintptr_t distance = (top - end) & -(uintptr_t)FPU_ALIGNMENT, to = from + distance;
  if (!held_stack_has(to))
    return 0;
  if (frame->context.uc_mcontext.fpregs)
    frame->context.uc_mcontext.fpregs =
        (void *)((uintptr_t)frame->context.uc_mcontext.fpregs + distance);
  /* A sanitizer's memcpy would judge the program's stack by what last ran there. */
  size_t size = end - from;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  return distance;
}

struct relay_plan {
  uintptr_t distance;
  void *handler;
};

__attribute__((used, visibility("hidden"))) struct relay_plan
relay_prepare(unsigned index, struct signal_frame *frame, const ucontext_t *context);

/* There is no frame where another handler has called the relay as a function. */
struct relay_plan relay_prepare(unsigned index, struct signal_frame *frame,
                                const ucontext_t *context) {
  return (struct relay_plan){context == &frame->context ? move_frame(frame) : 0,
                             LOAD(handlers[index])};
}
#else
static char *const relays = NULL;

static bool is_relay(uintptr_t address) {
  (void)address;
  return false;
}
#endif

void *relay_for(void *handler, unsigned long flags) {
  if (!HAS_RELAYS || !LOAD(is_started) || !(flags & SA_ONSTACK) || handler == SIG_DFL ||
      handler == SIG_IGN || is_relay((uintptr_t)handler))
    return handler;
  for (size_t i = 0; i < RELAY_COUNT; i++) {
    void *seen = NULL;
    if (__atomic_compare_exchange_n(&handlers[i], &seen, handler, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) ||
        seen == handler)
      return (void *)((uintptr_t)relays + i * RELAY_SIZE);
  }
  return handler;
}

void *ctftrace_hook_behind_relay(void *handler) {
  uintptr_t address = (uintptr_t)handler;
  return is_relay(address) ? LOAD(handlers[(address - (uintptr_t)relays) / RELAY_SIZE]) : handler;
}

void relays_start(void) {
  if (__atomic_exchange_n(&is_started, true, __ATOMIC_SEQ_CST))
    return;
  for (int signal = 1; signal <= 64; signal++) {
    struct kernel_action seen = {0}, old = {0};
    bool is_libcs = signal == SAMPLE_SIGNAL || signal == SAMPLE_SIGNAL + 1;
    if (is_libcs || !action_exchange(signal, NULL, &seen))
      continue;
    struct kernel_action relayed = seen;
    relayed.handler = relay_for(seen.handler, seen.flags);
    /* Another thread may have set a new action in between. */
    if (relayed.handler != seen.handler && action_exchange(signal, &relayed, &old) &&
        memcmp(&old, &seen, sizeof old) != 0)
      action_exchange(signal, &old, NULL);
  }
}

int ctftrace_hook_relayed_sigaction(sigaction_function *real, int signal,
                                    const struct sigaction *action, struct sigaction *old) {
  struct sigaction relayed;
  if (action && LOAD(is_started)) {
    relayed = *action;
    relayed.sa_handler = relay_for(action->sa_handler, (unsigned)action->sa_flags);
    action = &relayed;
  }
  int result = real(signal, action, old);
  if (!result && old)
    old->sa_handler = ctftrace_hook_behind_relay(old->sa_handler);
  return result;
}

bool ctftrace_hook_is_relayed(void) {
  return held_stack_has((uintptr_t)__builtin_frame_address(0));
}
