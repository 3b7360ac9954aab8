/* The stand-ins, and where they are put; see stand_ins.h. */
#include "libctftrace/lifecycle/stand_ins.h"

#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <threads.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/elf/imports.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/sampler/relay.h"
#include "libctftrace/sampler/sampler.h"

static void (*announce_thread)(void);
static bool all_stay, uses_signal_stacks;

/* Not from malloc: the free would give every thread an arena. */
struct thread_start {
  void *routine, *argument;
};

static struct thread_start *new_start(void *routine, void *argument) {
  struct thread_start *start = sampler_is_armed() ? pages_alloc(sizeof *start) : NULL;
  if (start)
    *start = (struct thread_start){routine, argument};
  return start;
}

static struct thread_start begin_thread(struct thread_start *given) {
  struct thread_start start = *given;
  pages_free(given, sizeof *given);
  announce_thread();
  return start;
}

static void *run_posix_thread(void *given) {
  struct thread_start start = begin_thread(given);
  return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_c11_thread(void *given) {
  struct thread_start start = begin_thread(given);
  return ((thrd_start_t)start.routine)(start.argument);
}

static int own_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *routine,
                              void *argument) {
  struct thread_start *start = new_start(routine, argument);
  int error = pthread_create(id, attributes, start ? run_posix_thread : routine, start ?: argument);
  if (error && start)
    pages_free(start, sizeof *start);
  return error;
}

static int own_thrd_create(thrd_t *id, void *routine, void *argument) {
  struct thread_start *start = new_start(routine, argument);
  int result = thrd_create(id, start ? run_c11_thread : routine, start ?: argument);
  if (result != thrd_success && start)
    pages_free(start, sizeof *start);
  return result;
}

static int own_pthread_cancel(pthread_t thread) {
  int error = pthread_cancel(thread);
  ctftrace_hook_cancelled();
  return error;
}

static int own_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  return ctftrace_hook_relayed_sigaction(sigaction, signal, action, old);
}

static sighandler_t own_signal(int number, sighandler_t handler) {
  return ctftrace_hook_behind_relay(signal(number, handler));
}

static int own_sigaltstack(const stack_t *stack, stack_t *old) {
  return ctftrace_hook_sigaltstack(sigaltstack, stack, old);
}

/* By these names, whether or not this file is fortified. */
void plain_jump(void *place, int value) __asm__("siglongjmp");
void checked_jump(void *place, int value) __asm__("__longjmp_chk");

static void own_checked_jump(void *place, int value) {
  (ctftrace_hook_is_relayed() ? plain_jump : checked_jump)(place, value);
}

static void own_exit(int status) {
  sampler_flush();
  _exit(status);
}

/* Absent before glibc 2.34. */
pid_t _Fork(void) __attribute__((weak, visibility("default")));

static long after_bare_fork(long pid) {
  if (!pid && kernel_never_wipes())
    process_after_fork();
  return pid;
}

static pid_t own_bare_fork(void) {
  return (pid_t)after_bare_fork(_Fork());
}

static int run_copy(void *given) {
  const struct thread_start *start = given;
  after_bare_fork(0);
  return ((int (*)(void *))start->routine)(start->argument);
}

static int own_clone(void *routine, void *stack, int flags, void *argument, void *parent_tid,
                     void *tls, void *child_tid) {
  struct thread_start start = {routine, argument};
  bool is_copy = routine && !(flags & (CLONE_VM | CLONE_SETTLS));
  return clone(is_copy ? run_copy : routine, stack, flags, is_copy ? &start : argument, parent_tid,
               tls, child_tid);
}

/* In the child of a call that has succeeded. */
static bool made_copy(long number, const long *a) {
  if (number == SYS_clone3)
    return !(*(const uint64_t *)a[0] & (CLONE_VM | CLONE_SETTLS));
#ifdef SYS_fork
  if (number == SYS_fork)
    return true;
#endif
#ifdef __s390__
  a++;
#endif
  return number == SYS_clone && !(a[0] & (CLONE_VM | CLONE_SETTLS));
}

static long own_syscall(long number, ...) {
  va_list rest;
  va_start(rest, number);
  long a[6];
  for (int i = 0; i < 6; i++)
    a[i] = va_arg(rest, long);
  va_end(rest);
  if (number == SYS_rt_sigaction || number == SYS_rt_sigprocmask || number == SYS_sigaltstack)
    return ctftrace_hook_signal_call(number, a);
  long result = syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  return !result && made_copy(number, a) ? after_bare_fork(result) : result;
}

static void install_in(const struct listed *entry) {
  static const struct import stand_ins[] = {
      {"pthread_create", own_pthread_create},
      {"thrd_create", own_thrd_create},
      {"pthread_cancel", own_pthread_cancel},
      {"sigaction", own_sigaction},
      {"signal", own_signal},
      {"sigaltstack", own_sigaltstack},
      {"__longjmp_chk", own_checked_jump},
      {"_exit", own_exit},
      {"_Exit", own_exit},
      {"_Fork", own_bare_fork},
      {"clone", own_clone},
      {"syscall", own_syscall},
      {NULL, NULL},
  };
  struct object object;
  if ((entry->permanent || all_stay) && entry->in_first_name_space &&
      object_read(&object, &entry->copy) && object.dynamic &&
      (uintptr_t)stand_ins - object.start >= object.end - object.start) {
    imports_replace(&object, stand_ins);
    uses_signal_stacks |= imports_include(&object, "sigaltstack");
  }
}

void stand_ins_install(void (*at_thread_start)(void), bool is_loading) {
  if (announce_thread)
    return;
  announce_thread = at_thread_start;
  all_stay = is_loading;
  objects_visit(install_in);
  if (uses_signal_stacks)
    sampler_doubt_threads();
}
