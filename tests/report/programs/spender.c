/* Spends known amounts of time and memory. Each argument is one thing to do. It burns by its own
 * CPU clock, so the amounts hold on a busy machine. */
#include <ctftrace.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static long long us_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static long long cpu_us(void) {
  return us_on(CLOCK_THREAD_CPUTIME_ID);
}

/* It seldom reads the CPU clock, where a busy scheduler would preempt it between ticks. */
#define FOR_CPU_MS(ms)                                                                             \
  for (long long left = 1000LL * (ms), until = cpu_us() + left; left > 0; left = until - cpu_us()) \
    for (long long end = us_on(CLOCK_MONOTONIC) + left; us_on(CLOCK_MONOTONIC) < end;)
#define SPIN() for (volatile int i = 0; i < 400000; i++)

APART void half(void) {
  FOR_CPU_MS(500) SPIN();
}

APART void third(void) {
  FOR_CPU_MS(300) SPIN();
}

APART void fifth(void) {
  FOR_CPU_MS(200) SPIN();
}

APART void recurse(int depth) {
  if (depth)
    recurse(depth - 1);
  else
    fifth();
  __asm__ volatile("");
}

APART void nap(void) {
  usleep(300000);
  __asm__ volatile("");
}

/* All of this is CPU time, and nearly all of it is in a call. */
APART void read_zeros(void) {
  static char block[1 << 20];
  int fd = open("/dev/zero", O_RDONLY);
  FOR_CPU_MS(300) {
    if (read(fd, block, sizeof block) < 0)
      exit(1);
  }
  close(fd);
}

static void scopes(void) {
  TRACE_SCOPE(app, request);
  {
    TRACE_SCOPE(app, compute);
    third();
  }
  {
    TRACE_SCOPE(app, rest);
    nap();
  }
  fifth();
}

static void *work(void *unused) {
  pthread_setname_np(pthread_self(), "worker");
  fifth();
  nap();
  return unused;
}

static void *say_tid(void *unused) {
  TRACE_SCOPE(app, visit);
  printf("%d\n", gettid());
  return unused;
}

static void in_thread(void *(*routine)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, routine, NULL);
  pthread_join(thread, NULL);
}

/* Only in a pid namespace of its own. */
static void reuse_tid(void) {
  for (int i = 0; i < 3; i++) {
    while (access("/proc/self/task/500", F_OK) == 0)
      usleep(1000);
    int fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
    if (getpid() > 100 || write(fd, "499", 3) != 3)
      exit(1);
    close(fd);
    in_thread(say_tid);
  }
}

static void grow(void) {
  enum { SIZE = 64 << 20 };
  char *bytes = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(bytes, SIZE, MADV_NOHUGEPAGE);
  memset(bytes, 1, SIZE);
}

static APART __attribute__((section("template"), no_stack_protector)) void spin(void) {
  SPIN();
}

/* Runs a copy of spin() that lies in no file, and prints its pid and its place. */
static void generate(void) {
  extern char template_start[] __asm__("__start_template"),
      template_stop[] __asm__("__stop_template");
  size_t size = template_stop - template_start;
  char *code =
      mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  spin();
  memcpy(code, template_start, size);
  __builtin___clear_cache(code, code + size);
  FOR_CPU_MS(200)((void (*)(void))code)();
  printf("%d %lx %zx\n", getpid(), (unsigned long)code, size);
}

static void await_line(void) {
  char byte;
  printf("%d\n", getpid());
  fflush(stdout);
  if (read(0, &byte, 1) < 0)
    exit(1);
}

int main(int argc, char **argv) {
  TRACE_COUNTER(app, arguments, argc);
  for (char **word = argv + 1; *word; word++) {
#define ON(name, ...)       \
  if (!strcmp(*word, name)) \
  __VA_ARGS__
    ON("shares", half(), third(), recurse(5));
    ON("burn", fifth());
    ON("scopes", scopes());
    ON("zeros", read_zeros());
    ON("nap", nap());
    ON("thread", in_thread(work));
    ON("reuse", reuse_tid());
    ON("grow", grow());
    ON("generate", generate());
    ON("await", await_line());
    ON("die", raise(SIGKILL));
    ON("exec", execv(argv[0], word));
  }
  return 0;
}
