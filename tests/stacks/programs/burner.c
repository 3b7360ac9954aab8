/* Uses known amounts of CPU time in known places. It writes no event of its own. */
#include "tests/preload/hosts/host.h"

#include <dlfcn.h>
#include <poll.h>
#include <setjmp.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <threads.h>
#include <ucontext.h>

#ifdef LINKED
#include <ctftrace/control.h>
#endif

#define KEPT __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("")

static KEPT void light(long microseconds) {
  burn(microseconds);
  NO_TAIL_CALL();
}

static KEPT void heavy(long microseconds) {
  burn(3 * microseconds);
  NO_TAIL_CALL();
}

/* With a frame pointer and a realigned stack, which take other unwind rules. */
static KEPT void *shares(void *microseconds) {
  _Alignas(64) volatile char aligned[64];
  volatile char *grown = __builtin_alloca((long)microseconds % 7 + 1);
  *grown = aligned[0] = 0;
  light((long)microseconds);
  heavy((long)microseconds);
  return (void *)(long)(*grown + aligned[0]);
}

static int in_c11_thread(void *microseconds) {
  return shares(microseconds) != NULL;
}

static bool exists(const char *name) {
  struct stat status;
  return stat(name, &status) == 0;
}

static int is_over;

static KEPT void *until_over(void *unused) {
  while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
    shares((void *)370); /* A round of 4 ms would keep in step with the kernel's tick. */
  return unused;
}

static void in_handler(int signal) {
  (void)signal;
  shares((void *)50000);
  NO_TAIL_CALL();
}

static jmp_buf back;

static void jump_back(int signal) {
  _longjmp(back, signal);
}

static KEPT void wait_in_calls(void) {
  int ends[2];
  char byte;
  CHECK(!pipe(ends));
  if (!fork()) {
    usleep(50000);
    _exit(write(ends[1], "x", 1) != 1);
  }
  CHECK(read(ends[0], &byte, 1) == 1 && !poll(NULL, 0, 1));
  for (int i = 0; i < 100; i++)
    CHECK(read(ends[0], &byte, 0) == 0);
  CHECK(wait(NULL) > 0);
}

int main(int argc, char **argv) {
  const char *job = argv[argc - 1];
  thrd_t thread;
  if (!strcmp(job, "shares")) {
    CHECK(thrd_create(&thread, in_c11_thread, (void *)100000) == thrd_success);
    join(start(shares, (void *)100000));
    thrd_join(thread, NULL);
  } else if (!strcmp(job, "short-threads")) {
    for (int i = 0; i < 1000; i++)
      join(start(shares, (void *)200));
  } else if (!strcmp(job, "short-children")) {
    for (int i = 0; i < 400; i++) {
      pid_t pid = fork();
      if (!pid)
        _exit(shares((void *)500) != NULL);
      reap(pid);
    }
  } else if (!strcmp(job, "unseen-reset")) {
    /* Called in this way, it is as hidden as the instruction itself. */
    long (*raw)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    pid_t pid = raw(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (!pid) {
      CHECK(!raw(SYS_rt_sigaction, 32, (long[8]){0}, NULL, 8));
      churn();
      _exit(shares((void *)50000) != NULL);
    }
    reap(pid);
  } else if (!strcmp(job, "exec")) {
    shares((void *)50000);
    execl(argv[0], argv[0], "handler", (char *)NULL);
  } else if (!strcmp(job, "handler")) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL);
    raise(SIGUSR1);
  } else if (!strcmp(job, "trap")) {
    struct sigaction action = {.sa_handler = jump_back, .sa_flags = SA_ONSTACK};
    if (!sigaction(SIGUSR1, &action, NULL) && !_setjmp(back))
      raise(SIGUSR1);
    shares((void *)50000);
  } else if (!strcmp(job, "cancel")) {
    thread = start(until_over, NULL);
    CHECK(!pthread_cancel(thread));
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    join(thread);
    shares((void *)50000);
  } else if (!strcmp(job, "blocked")) {
    /* The mask of a context goes to the kernel as it is. */
    static ucontext_t context;
    if (!getcontext(&context) && !is_over++) {
      memset(&context.uc_sigmask, 0xff, sizeof context.uc_sigmask);
      setcontext(&context);
    }
    shares((void *)100000);
  } else if (!strcmp(job, "waits")) {
    wait_in_calls();
  } else if (!strcmp(job, "compute")) {
    CHECK(write(1, "ready\n", 6) == 6);
    until_over(NULL);
  } else if (!strcmp(job, "serve")) {
    thread = start(until_over, NULL);
    CHECK(!close(creat("ready", 0600)));
    while (!exists("stop"))
      usleep(5000);
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    join(thread);
    execl(argv[0], argv[0], "handler", (char *)NULL);
#ifdef LINKED
  } else if (!strcmp(job, "restart")) {
    thread = start(until_over, NULL);
    for (int i = 0; i < 2; i++) {
      usleep(20000);
      CHECK(!ctftrace_start_with(argv[1 + i], (const char *[]){"CTFTRACE_CPU=on", NULL}));
      clockid_t clock;
      struct timespec began, now;
      CHECK(!pthread_getcpuclockid(thread, &clock) && !clock_gettime(clock, &began));
      do
        CHECK(!usleep(2000) && !clock_gettime(clock, &now));
      while ((now.tv_sec - began.tv_sec) * 1000000000LL + now.tv_nsec - began.tv_nsec < 200000000);
      CHECK(!ctftrace_stop());
    }
#endif
  }
  return 0;
}
