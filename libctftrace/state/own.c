/* Finds the runtime's thread-local storage; see own.h. */
#include "libctftrace/state/own.h"

static struct thread_wiped no_thread;
__thread struct own ctftrace_hook_own = {.open.id_limit = &no_thread.id_limit, .wiped = &no_thread};
intptr_t own_offset;

#if defined(TLS_DESCRIPTORS) && defined(PIC)

/* For static storage the loader puts the offset in the second word of the descriptor. In a program,
 * the linker puts it in place of the descriptor's address. */
static bool descriptor_holds(intptr_t offset) {
#ifdef __x86_64__
  const intptr_t *descriptor;
  __asm__("leaq ctftrace_hook_own@TLSDESC(%%rip), %0" : "=a"(descriptor));
#else
  register const intptr_t *descriptor __asm__("x0");
  __asm__("adrp x0, :tlsdesc:ctftrace_hook_own\n\t"
          "ldr x1, [x0, :tlsdesc_lo12:ctftrace_hook_own]\n\t"
          "add x0, x0, :tlsdesc_lo12:ctftrace_hook_own"
          : "=r"(descriptor)
          :
          : "x1");
#endif
  return (intptr_t)descriptor == offset || descriptor[1] == offset;
}

/* The only use of the descriptor: before glibc 2.40, its call may change vector registers. */
__attribute__((noinline)) struct own *own_find(void) {
  struct own *found = &ctftrace_hook_own;
  intptr_t offset = (intptr_t)found - (intptr_t)ctftrace_thread_pointer_();
  if (descriptor_holds(offset))
    __atomic_store_n(&own_offset, offset, __ATOMIC_RELAXED);
  return found;
}

bool own_is_static(void) {
  own();
  return __atomic_load_n(&own_offset, __ATOMIC_RELAXED);
}

#else

bool own_is_static(void) {
  __atomic_store_n(&own_offset, (intptr_t)own() - (intptr_t)ctftrace_thread_pointer_(),
                   __ATOMIC_RELAXED);
  return CTFTRACE_WRITES_INLINE_;
}

#endif

void unmute(bool was_muted) {
  struct own *self = own();
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  self->open.id_limit = &(was_muted ? &no_thread : self->wiped)->id_limit;
  self->is_muted = was_muted;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

bool mute(void) {
  bool was_muted = thread_is_muted();
  unmute(true);
  return was_muted;
}

void own_adopt(struct thread *thread, struct thread_wiped *wiped) {
  own()->thread = thread;
  own()->wiped = wiped ? wiped : &no_thread;
  unmute(thread_is_muted());
}
