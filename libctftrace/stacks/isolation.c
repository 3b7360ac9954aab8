/* The private stack, and the stand-ins for what libunwind imports. */
#include "libctftrace/stacks/isolation.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/elf/imports.h"
#include "libctftrace/stacks/machine.h"
#include "libctftrace/state/own.h"

#ifdef CALL_ON_STACK

/* libunwind needs 16 KB. The rest is for a signal handler, where seccomp keeps us from blocking. */
enum { STACK_SIZE = 256 << 10 };

static char *stack;
/* The mutex that a job holds or waits for. */
static pthread_mutex_t *held;

__asm__(".pushsection .text\n .p2align 4\n .globl call_on_stack\n .hidden call_on_stack\n"
        ".type call_on_stack, %function\n call_on_stack:\n" CALL_ON_STACK "\n"
        ".size call_on_stack, . - call_on_stack\n .popsection");

static bool is_isolated(void) {
  return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack < STACK_SIZE;
}

/* Its start opens a pipe and tries mincore, to test addresses with. We test them ourselves, and it
 * opens the pipe later if the host needs one. */
static int own_pipe2(int ends[2], int flags) {
  return is_isolated() ? -1 : pipe2(ends, flags);
}

static int own_pipe(int ends[2]) {
  return own_pipe2(ends, 0);
}

static int own_mincore(void *start, size_t size, unsigned char *resident) {
  return is_isolated() ? (errno = ENOSYS, -1) : mincore(start, size, resident);
}

/* The process lock has blocked signals already. */
static int own_sigprocmask(int how, const sigset_t *set, sigset_t *old) {
  return is_isolated() ? 0 : sigprocmask(how, set, old);
}

static int own_pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
  return is_isolated() ? 0 : pthread_sigmask(how, set, old);
}

/* From version 1.7 on, it maps memory in this way. Ours heeds the host's seccomp filters. */
static long own_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (!is_isolated())
    return syscall(number, a, b, c, d, e, f);
  long result = sys_call6(number, a, b, c, d, e, f);
  return (unsigned long)result > -4096UL ? (errno = (int)-result, -1) : result;
}

static void *own_mmap(void *at, size_t size, int protection, int flags, int fd, long offset) {
  if (!is_isolated())
    return mmap(at, size, protection, flags, fd, offset);
  void *pages = pages_alloc(size);
  return pages ? pages : MAP_FAILED;
}

static int own_mutex_lock(pthread_mutex_t *mutex) {
  if (is_isolated())
    __atomic_store_n(&held, mutex, __ATOMIC_SEQ_CST);
  return pthread_mutex_lock(mutex);
}

static const struct import stand_ins[] = {
    {"pipe", own_pipe},
    {"pipe2", own_pipe2},
    {"mincore", own_mincore},
    {"sigprocmask", own_sigprocmask},
    {"pthread_sigmask", own_pthread_sigmask},
    {"syscall", own_syscall},
    {"mmap", own_mmap},
    {"pthread_mutex_lock", own_mutex_lock},
    {NULL, NULL},
};

bool isolation_prepare(const struct object *library) {
  if (!stack)
    stack = pages_alloc(STACK_SIZE);
  return stack && imports_replace(library, stand_ins);
}

bool run_isolated(void (*job)(void)) {
  if (is_isolated())
    return false;
  /* The process was forked during another thread's job. The mutex guards a list of free blocks,
   * which at worst has lost one. */
  if (held)
    *held = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  int saved_errno = errno;
  bool was_muted = mute();
  call_on_stack(stack + STACK_SIZE, job);
  unmute(was_muted);
  errno = saved_errno;
  held = NULL;
  return true;
}

#endif
