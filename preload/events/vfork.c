/* libc_proc:vfork. The child returns first and then overwrites the stack, so no frame may live
 * across the real call. A few instructions keep the return address in thread-local storage:
 *
 *   real = before_vfork(return address);  ret = real();  go to after_vfork(ret), with ret */
#include "preload/follow/environment.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_PROCESS_EVENTS)

/* A child, or a signal handler, may call vfork in its turn. */
#define MAX_NESTING 4

static THREAD_LOCAL void *return_addresses[MAX_NESTING];
static THREAD_LOCAL unsigned nesting;

FORWARDED(pid_t, vfork, (void));

/* Not static, or link-time optimization might rename them. */
void *before_vfork(void *return_address);
void *after_vfork(pid_t ret);

__attribute__((used)) void *before_vfork(void *return_address) {
  unsigned level = nesting++;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return_addresses[level % MAX_NESTING] = return_address;
  if (!thread_is_muted())
    ctftrace_hook_vfork();
  return (void *)NEXT(vfork);
}

__attribute__((used)) void *after_vfork(pid_t ret) {
  void *caller = return_addresses[(nesting - 1) % MAX_NESTING];
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (ret) {
    nesting--;
    release_abandoned_scratch();
  }
  RECORD_FOR(caller, vfork, ret, ERRNO_IF(ret == -1));
  return caller;
}

/* While the return address is off the stack, unwinders are told that the stack ends here. */
#if defined(__x86_64__) && defined(__LP64__)
#define BODY                                                              \
  "endbr64; pop %rdi; .cfi_undefined rip; call before_vfork; call *%rax;" \
  "push %rax; push %rax; mov %eax, %edi; call after_vfork;"               \
  "mov %rax, 8(%rsp); pop %rax; ret;"
#elif defined(__i386__)
#define BODY                                                                         \
  "pop %eax; .cfi_undefined eip; sub $12, %esp; push %eax; call before_vfork;"       \
  "add $16, %esp; call *%eax; sub $8, %esp; push %eax; push %eax; call after_vfork;" \
  "mov %eax, 12(%esp); mov 4(%esp), %eax; add $12, %esp; ret;"
#elif defined(__aarch64__)
#define BODY                                                           \
  "hint 34; mov x0, x30; .cfi_undefined x30; bl before_vfork; blr x0;" \
  "str x0, [sp, -16]!; bl after_vfork; mov x30, x0; ldr x0, [sp], 16; ret;"
#elif defined(__s390x__)
#define BODY                                                                      \
  "lgr %r2, %r14; .cfi_undefined r14; aghi %r15, -168; brasl %r14, before_vfork;" \
  "lgr %r1, %r2; basr %r14, %r1; stg %r2, 160(%r15); brasl %r14, after_vfork;"    \
  "lgr %r14, %r2; lg %r2, 160(%r15); aghi %r15, 168; br %r14;"
#endif

#ifdef BODY
__asm__(".pushsection .text; .globl vfork; .type vfork, %function; .p2align 4;"
        "vfork: .cfi_startproc;" BODY ".cfi_endproc; .size vfork, . - vfork; .popsection");
#else
/* POSIX lets vfork be fork. */
#include <unistd.h>
EXPORTED(pid_t, vfork, (void)) {
  return fork();
}
#endif
