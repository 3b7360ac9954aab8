// Leaves instrumented functions in the way that argv[1] names. With -DTHROW a jump is an exception.
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define UNSEEN __attribute__((no_instrument_function))

static sigjmp_buf back;
#ifdef THROW
#define JUMP() throw 1
#define GUARDED(call) \
  try {               \
    call;             \
  } catch (int) {     \
  }
#else
#define JUMP() siglongjmp(back, 1)
#define GUARDED(call)      \
  if (!sigsetjmp(back, 1)) \
  call
#endif

static volatile int turn, size = 3000;

// Its frame is larger than those that were left.
APART static void work() {
  volatile char room[300];
  room[turn] = 0;
  usleep(2000 + room[turn]);
}

APART static void reject() {
  if (size)
    JUMP();
}

APART static void parse() {
  reject();
  size = 0;
}

APART static void plain() {
  for (turn = 0; turn < 3; turn = turn + 1) {
    GUARDED(parse());
    work();
  }
}

// The third level of six catches.
APART static void descend(int level) {
  if (level == 6) {
    reject();
  } else if (level != 3) {
    descend(level + 1);
  } else {
    GUARDED(descend(level + 1));
    if (turn)
      work();
    usleep(2000);
  }
  size = 3000;
}

APART static void recursion() {
  for (turn = 0; turn < 3; turn = turn + 1)
    descend(1);
}

INLINED void check() {
  reject();
  size = 0;
}

INLINED void tidy() {
  work();
}

APART static void inlined() {
  for (turn = 0; turn < 3; turn = turn + 1) {
    GUARDED(check());
    tidy();
  }
}

static void (*volatile handlers[])() = {parse, work};

APART static void dispatch() {
  for (turn = 0; turn < 6; turn = turn + 1) {
    GUARDED(handlers[turn % 2]());
  }
}

APART static void grow(int level) {
  memset(alloca(size), 0, size);
  __asm__ volatile("" : : "r"(alloca(size)) : "memory");
  if (level < 3)
    grow(level + 1);
  work();
}

APART static void on_signal(int) {
  if (turn == 1)
    siglongjmp(back, 1);
}

APART static void signals(char *stack, size_t bytes) {
  stack_t other = {stack, 0, bytes};
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  sigaltstack(&other, nullptr);
  sigaction(SIGUSR1, &action, nullptr);
  for (turn = 0; turn < 3; turn = turn + 1) {
    if (!sigsetjmp(back, 1))
      raise(SIGUSR1);
    work();
  }
}

static ucontext_t home, tasks[2];

APART static void pause_task(int task) {
  swapcontext(&tasks[task], &home);
  size = 3000;
}

APART static void task(int number) {
  pause_task(number);
  work();
}

UNSEEN static void *resume(void *context) {
  swapcontext(&home, static_cast<ucontext_t *>(context));
  return nullptr;
}

// The first task begins first and ends first. The second ends on another thread.
APART static void coroutines() {
  static char stacks[2][1 << 16];
  for (int i = 0; i < 2; i++) {
    getcontext(&tasks[i]);
    tasks[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
    tasks[i].uc_link = &home;
    makecontext(&tasks[i], reinterpret_cast<void (*)()>(task), 1, i);
    resume(&tasks[i]);
    work();
  }
  resume(&tasks[0]);
  work();
  pthread_t thread;
  pthread_create(&thread, nullptr, resume, &tasks[1]);
  pthread_join(thread, nullptr);
}

int main(int, char **argv) {
  static char low[1 << 16];
  char high[1 << 16];
  if (!strcmp(argv[1], "plain"))
    plain();
  else if (!strcmp(argv[1], "recursion"))
    recursion();
  else if (!strcmp(argv[1], "inlined"))
    inlined();
  else if (!strcmp(argv[1], "dispatch"))
    dispatch();
  else if (!strcmp(argv[1], "alloca"))
    grow(1);
  else if (!strcmp(argv[1], "coroutines"))
    coroutines();
  else
    signals(strcmp(argv[1], "signals") ? high : low, sizeof low);
  return 0;
}
