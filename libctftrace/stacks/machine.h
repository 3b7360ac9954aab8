/* All that stack walking needs to know about each processor. On any other, a stack is the caller
 * alone.
 *
 *   DWARF_SP, DWARF_FP, DWARF_LINK  libunwind's numbers for the registers
 *   HAS_FRAME_CHAIN                 fp, where it is kept, points at the caller's fp and address
 *   FRAME_HERE(frame)               fills in the frame of the function that says it
 *   FRAME_OF(machine_context)       the frame that a signal interrupted
 *   CALL_ON_STACK                   the body of: void (char *top, void (*function)(void)) */
#pragma once

#include <stdint.h>
#include <ucontext.h>

/* The registers that lead from a frame to its caller's. */
struct frame {
  uintptr_t at; /* Inside the instruction that is running: for a call, its return address - 1. */
  uintptr_t sp, fp;
  uintptr_t link; /* The return address, until the function saves it; x86 has no such register. */
};

#if defined(__x86_64__) && defined(__LP64__)
#define DWARF_SP UNW_X86_64_RSP
#define DWARF_FP UNW_X86_64_RBP
#define DWARF_LINK (-1)
#define HAS_FRAME_CHAIN 1
#define FRAME_HERE(f)                                                \
  __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea -1(%%rip), %0" \
                   : "=a"((f).at), "=c"((f).sp), "=d"((f).fp))
#define FRAME_OF(m) ((struct frame){(m).gregs[REG_RIP], (m).gregs[REG_RSP], (m).gregs[REG_RBP], 0})
#define CALL_ON_STACK "push %rbp; mov %rsp, %rbp; mov %rdi, %rsp; call *%rsi; leave; ret"

#elif defined(__i386__)
#define DWARF_SP UNW_X86_ESP
#define DWARF_FP UNW_X86_EBP
#define DWARF_LINK (-1)
#define HAS_FRAME_CHAIN 1
#define FRAME_HERE(f)                                                 \
  __asm__ volatile("mov %%ebp, %2; mov %%esp, %1; call 1f; 1: pop %0" \
                   : "=a"((f).at), "=c"((f).sp), "=d"((f).fp))
#define FRAME_OF(m) ((struct frame){(m).gregs[REG_EIP], (m).gregs[REG_ESP], (m).gregs[REG_EBP], 0})
#define CALL_ON_STACK "push %ebp; mov %esp, %ebp; mov 8(%ebp), %esp; call *12(%ebp); leave; ret"

#elif defined(__aarch64__)
#define DWARF_SP UNW_AARCH64_SP
#define DWARF_FP UNW_AARCH64_X29
#define DWARF_LINK UNW_AARCH64_X30
#define HAS_FRAME_CHAIN 1
#define FRAME_HERE(f)                                   \
  __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ." \
                   : "=r"((f).at), "=r"((f).sp), "=r"((f).fp)::"x30")
#define FRAME_OF(m) ((struct frame){(m).pc, (m).sp, (m).regs[29], (m).regs[30]})
#define CALL_ON_STACK                                                            \
  "stp x29, x30, [sp, -16]!\n mov x29, sp\n mov sp, x0\n blr x1\n mov sp, x29\n" \
  "ldp x29, x30, [sp], 16\n ret"

#elif defined(__s390x__)
#define DWARF_SP UNW_S390X_R15
#define DWARF_FP UNW_S390X_R11
#define DWARF_LINK UNW_S390X_R14
#define HAS_FRAME_CHAIN 0
#define FRAME_HERE(f)                                         \
  __asm__ volatile("lgr %2, %%r11; lgr %1, %%r15; larl %0, ." \
                   : "=r"((f).at), "=r"((f).sp), "=r"((f).fp)::"r14")
#define FRAME_OF(m) ((struct frame){(m).psw.addr, (m).gregs[15], (m).gregs[11], (m).gregs[14]})
#define CALL_ON_STACK                                                               \
  "stmg %r11, %r15, 88(%r15); lgr %r11, %r15; lay %r15, -160(%r2); basr %r14, %r3;" \
  "lmg %r11, %r15, 88(%r11); br %r14"

#else
#define HAS_FRAME_CHAIN 0
#define FRAME_HERE(f) ((void)(f))
#define FRAME_OF(m) ((void)(m), (struct frame){0})
#endif

/* A saved return address without its pointer authentication code. */
static inline uintptr_t plain_address(uintptr_t address) {
#ifdef __aarch64__
  register uintptr_t link __asm__("x30") = address;
  __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore. */
  return link;
#else
  return address;
#endif
}
