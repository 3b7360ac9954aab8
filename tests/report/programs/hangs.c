/* Ways to hang, or only to seem to. Each says "ready" once its threads wait, and goes on when a
 * byte comes on standard input. */
#include <ctftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static pthread_mutex_t A = PTHREAD_MUTEX_INITIALIZER, B = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t W = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both;
static int ends[2];
static _Thread_local _Atomic pid_t *told;
static struct task {
  const char *name;
  void (*work)(void);
  pthread_t id;
  _Atomic pid_t tid; /* Set just before the call that is to block. */
} tasks[8], *next_task = tasks;

#define BLOCK(call) (*told = gettid(), (void)!(call))
#define WORK(name) static __attribute__((noinline)) void name(void)
#define NO_TAIL_CALL __asm__ volatile("")

static void *run(void *context) {
  struct task *task = context;
  told = &task->tid;
  pthread_setname_np(pthread_self(), task->name);
  task->work();
  return NULL;
}

static struct task *start(const char *name, void (*work)(void)) {
  struct task *task = next_task++; /* Before the new thread can start one too. */
  *task = (struct task){name, work};
  pthread_create(&task->id, NULL, run, task);
  return task;
}

static struct task *await(struct task *task) {
  for (int asleep = 0; asleep < 3; usleep(2000)) {
    char path[64], state = 0;
    sprintf(path, "/proc/self/task/%d/stat", task->tid);
    FILE *file = task->tid ? fopen(path, "r") : NULL;
    asleep = file && fscanf(file, "%*d %*s %c", &state) == 1 && state == 'S' ? asleep + 1 : 0;
    if (file)
      fclose(file);
  }
  return task;
}

static void ready(void) {
  char byte;
  (void)!write(1, "ready\n", 6);
  (void)!read(0, &byte, 1);
}

WORK(a_then_b) {
  pthread_mutex_lock(&A);
  pthread_barrier_wait(&both);
  BLOCK(pthread_mutex_lock(&B));
  NO_TAIL_CALL;
}

WORK(b_then_a) {
  pthread_mutex_lock(&B);
  pthread_barrier_wait(&both);
  BLOCK(pthread_mutex_lock(&A));
  NO_TAIL_CALL;
}

WORK(b_then_a_for_an_hour) {
  pthread_mutex_lock(&B);
  pthread_barrier_wait(&both);
  BLOCK(pthread_mutex_timedlock(&A, &(struct timespec){time(NULL) + 3600, 0}));
}

WORK(b_then_w) {
  pthread_mutex_lock(&B);
  BLOCK(pthread_rwlock_rdlock(&W));
}

WORK(w_then_join) {
  pthread_rwlock_wrlock(&W);
  struct task *reader = await(start("reader", b_then_w));
  BLOCK(pthread_join(reader->id, NULL));
}

WORK(a_twice) {
  pthread_mutex_lock(&A);
  BLOCK(pthread_mutex_lock(&A));
}

WORK(take_a) {
  BLOCK(pthread_mutex_lock(&A));
  pthread_mutex_unlock(&A);
}

WORK(take_b_then_a) {
  pthread_mutex_lock(&B);
  BLOCK(pthread_mutex_lock(&A));
}

WORK(read_pipe) {
  char byte;
  BLOCK(read(ends[0], &byte, 1));
  NO_TAIL_CALL;
}

WORK(read_line) {
  char line[8];
  BLOCK(fgets(line, sizeof line, fdopen(ends[0], "r")));
  NO_TAIL_CALL;
}

WORK(scan) {
  int number;
  FILE *stream = fdopen(ends[0], "r");
  BLOCK(fscanf(stream, "%d", &number));
  NO_TAIL_CALL;
}

WORK(get_wide) {
  FILE *stream = fdopen(ends[0], "r");
  BLOCK(fgetwc(stream));
  NO_TAIL_CALL;
}

WORK(put_bytes) {
  int full[2];
  FILE *stream = pipe(full) ? NULL : fdopen(full[1], "w");
  for (*told = gettid(); putc('x', stream) != EOF;)
    continue;
}

static _Atomic int is_held, cleanups;

/* The tracer has no wrapper for this. */
static void wait_unseen(void) {
  syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

static void linger(void *unused) {
  (void)unused;
  for (cleanups++;;)
    wait_unseen();
}

WORK(read_then_linger) {
  pthread_cleanup_push(linger, NULL);
  read_pipe();
  pthread_cleanup_pop(0);
}

static void hold_up(int signal) {
  (void)!write(-1, &signal, 0);
  for (is_held = 1; is_held;)
    continue;
}

static void hold(struct task *task) {
  signal(SIGUSR1, hold_up);
  pthread_kill(task->id, SIGUSR1);
  while (!is_held)
    usleep(1000);
}

WORK(keep_a) {
  pthread_mutex_lock(&A);
  read_pipe();
}

WORK(keep_a_then_b) {
  pthread_mutex_lock(&A);
  BLOCK(pthread_mutex_lock(&B));
}

WORK(take_b) {
  BLOCK(pthread_mutex_lock(&B));
}

/* A passes to another thread while "first" waits for it. */
static struct task *hand_over(void (*heir)(void)) {
  pthread_mutex_lock(&A);
  hold(await(start("first", take_b_then_a)));
  pthread_mutex_unlock(&A);
  struct task *task = await(start("heir", heir));
  is_held = 0;
  return task;
}

static sigjmp_buf back;

static void jump(int signal) {
  siglongjmp(back, signal);
}

WORK(jump_out) {
  signal(SIGUSR1, jump);
  if (!sigsetjmp(back, 1))
    read_pipe();
  for (is_held = 1;;)
    wait_unseen();
}

int main(int argc, char **argv) {
#define MODE(name) (!strcmp(argv[argc - 1], name))
  static _Atomic pid_t tid;
  told = &tid;
  pthread_barrier_init(&both, NULL, 2);
  (void)!pipe(ends);
  if (MODE("cycle") || MODE("timed")) {
    struct task *left = start("left", a_then_b);
    await(start("right", MODE("cycle") ? b_then_a : b_then_a_for_an_hour));
    await(left);
    await(start("bystander", take_a));
    await(start("reader", read_pipe));
  } else if (MODE("join")) {
    await(start("joiner", w_then_join));
  } else if (MODE("self")) {
    await(start("twice", a_twice));
  } else if (MODE("heir")) {
    hand_over(keep_a_then_b);
  } else if (MODE("stale")) {
    hand_over(keep_a);
    (void)!write(1, "ready\n", 6);
    take_b();
  } else if (MODE("returns")) {
    pthread_mutex_lock(&A);
    struct task *waiter = await(start("waiter", take_a));
    ready();
    pthread_mutex_unlock(&A);
    return pthread_join(waiter->id, NULL);
  } else if (MODE("stream")) {
    await(start("reader", read_line));
  } else if (MODE("unwrapped")) {
    await(start("scan", scan));
    await(start("get_wide", get_wide));
    await(start("put_bytes", put_bytes));
  } else if (MODE("left")) {
    pthread_cancel(await(start("lingerer", read_then_linger))->id);
    struct task *cancelled = await(start("cancelled", read_pipe));
    pthread_cancel(cancelled->id);
    pthread_join(cancelled->id, NULL);
    pthread_kill(await(start("jumper", jump_out))->id, SIGUSR1);
    while (!is_held || !cleanups)
      usleep(1000);
  } else if (MODE("fork")) {
    await(start("reader", read_pipe));
    if (!fork())
      _exit(0);
    wait(NULL);
  } else if (MODE("scope")) {
    { TRACE_SCOPE(job, quick); }
    TRACE_SCOPE(job, slow);
    ready();
    return 0;
  } else if (MODE("reuse")) {
    for (int i = 0; i < 2; i++) {
      pthread_mutex_t *lock = malloc(sizeof *lock);
      pthread_mutex_init(lock, NULL);
      pthread_mutex_lock(lock);
      pthread_mutex_timedlock(lock, &(struct timespec){0});
      free(lock);
    }
    return 0;
  }
  ready();
  return 0;
}
