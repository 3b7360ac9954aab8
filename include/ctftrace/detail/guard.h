/* The guard that keeps a signal handler out of the write that it has interrupted. No signal comes
 * between its test and its store: the handler might switch to a coroutine, and switch back with
 * that one's write half done. It holds a stack pointer, by which the library can tell that a
 * handler has jumped out of a write for good. */
#ifndef CTFTRACE_GUARD_H
#define CTFTRACE_GUARD_H

#include "../inline.h"

#if defined(__x86_64__) && defined(__LP64__)

CTFTRACE_INLINE_ uintptr_t ctftrace_stack_(void) {
  uintptr_t stack;
  __asm__("{movq %%rsp, %0|mov %0, rsp}" : "=r"(stack));
  return stack;
}

/* Both take one instruction, with no lock, as the guard is this thread's alone. Only 0 is less than
 * a stack pointer and so borrows. Each try is given back, so their order does not matter. */
CTFTRACE_INLINE_ int ctftrace_try_guard_(uintptr_t *guard, uintptr_t stack) {
  int won;
  __asm__ __volatile__("sub {%2, %1|%1, %2}" : "=@ccc"(won), "+m"(*guard) : "r"(stack));
  return won;
}

CTFTRACE_INLINE_ void ctftrace_end_try_(uintptr_t *guard, uintptr_t stack, int won) {
  (void)won;
  __asm__ __volatile__("add {%1, %0|%0, %1}" : "+m"(*guard) : "r"(stack));
}

#else

CTFTRACE_INLINE_ uintptr_t ctftrace_stack_(void) {
  return (uintptr_t)__builtin_frame_address(0);
}

#endif

/* Sets the guard for `stack` if it is still `seen`. */
CTFTRACE_INLINE_ int ctftrace_take_guard_(uintptr_t *guard, uintptr_t seen, uintptr_t stack) {
#if defined(__x86_64__) || defined(__i386__)
  int won;
  __asm__ __volatile__("cmpxchg {%3, %1|%1, %3}"
                       : "=@ccz"(won), "+m"(*guard), "+a"(seen)
                       : "r"(-stack));
  return won;
#else
  return __atomic_compare_exchange_n(guard, &seen, -stack, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

#if !defined(__x86_64__) || !defined(__LP64__)

/* Here a stack may lie in either half of the address space, so a try that loses changes nothing. */
CTFTRACE_INLINE_ int ctftrace_try_guard_(uintptr_t *guard, uintptr_t stack) {
  return ctftrace_take_guard_(guard, 0, stack);
}

CTFTRACE_INLINE_ void ctftrace_end_try_(uintptr_t *guard, uintptr_t stack, int won) {
  (void)stack;
  if (won)
    __atomic_store_n(guard, 0, __ATOMIC_RELAXED);
}

#endif

/* Volatile, since a coroutine may go on in another thread. */
CTFTRACE_INLINE_ char *ctftrace_thread_pointer_(void) {
  char *pointer = NULL;
#if defined(__x86_64__)
  __asm__ __volatile__("mov {%%fs:0, %0|%0, fs:[0]}" : "=r"(pointer));
#elif defined(__i386__)
  __asm__ __volatile__("mov {%%gs:0, %0|%0, gs:[0]}" : "=r"(pointer));
#elif defined(__aarch64__)
  __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
  return pointer;
}

#endif
