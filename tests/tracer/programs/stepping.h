/* Has SIGTRAP arrive after each instruction of the calling thread. x86-64 only. */
#ifndef TESTS_TRACER_STEPPING_H
#define TESTS_TRACER_STEPPING_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

static inline void on_signal(int signal, void (*handler)(int, siginfo_t *, void *)) {
  sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
}

static inline void steps_begin(void) {
  /* The flags pass through the stack, below its red zone. */
  __asm__ __volatile__("sub $128, %%rsp; pushfq; orq %0, (%%rsp); popfq; add $128, %%rsp"
                       :
                       : "i"(TRAP_FLAG)
                       : "cc", "memory");
}

/* For a handler, with its third argument. */
static inline void steps_go_on(void *context, bool go_on) {
  greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
  *flags = go_on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

#endif
