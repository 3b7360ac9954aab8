/* Does what it is told: its arguments are commands, and "serve" reads more from standard input.
 * Each command answers with one line. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "events.h"

static uint64_t next_number, each_thread, evaluations;
static uint32_t next_thread = 1;
static const char *rest; /* The command's text after its name. */

static long long number(void) {
  char *end;
  long long value = strtoll(rest, &end, 0);
  rest = end + (*end == ' ');
  return value;
}

static void pause_for(long long microseconds) {
  struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
  while (nanosleep(&time, &time))
    continue;
}

static long long do_write(void) {
  errno = EDOM;
  for (long long count = number(); count > 0; count--, next_number++)
    TRACE(test, number, 0, next_number);
  CHECK(errno == EDOM);
  return (long long)next_number;
}

static void *write_in_thread(void *index) {
  for (uint64_t n = 0; n < each_thread; n++)
    TRACE(test, number, (uintptr_t)index, n);
  return NULL;
}

/* threads AT-ONCE EVENTS [ROUNDS] */
static long long do_threads(void) {
  pthread_t threads[64];
  long long count = number();
  each_thread = number();
  for (long long rounds = *rest ? number() : 1; rounds > 0; rounds--) {
    for (int i = 0; i < count; i++)
      CHECK(!pthread_create(&threads[i], NULL, write_in_thread, (void *)(uintptr_t)next_thread++));
    for (int i = 0; i < count; i++)
      pthread_join(threads[i], NULL);
  }
  return 0;
}

static void *write_and_idle(void *written) {
  write_in_thread((void *)2000);
  pthread_barrier_wait(written);
  while (pause())
    continue;
  return NULL;
}

static long long do_idle(void) {
  static pthread_barrier_t written;
  pthread_t thread;
  each_thread = number();
  pthread_barrier_init(&written, NULL, 2);
  CHECK(!pthread_create(&thread, NULL, write_and_idle, &written));
  pthread_barrier_wait(&written);
  return 0;
}

static long long do_text(void) {
  int code = (int)number();
  TRACE(test, text, code, rest);
  return 0;
}

static long long do_large(void) {
  size_t size = number();
  char *text = calloc(1, size + 1);
  CHECK(text);
  TRACE(test, text, (int)size, (char *)memset(text, 'x', size));
  free(text);
  return 0;
}

static long long do_rare(void) {
  TRACE(test, rare, number());
  return 0;
}

static long long do_costly(void) {
  TRACE(test, rare, ++evaluations);
  return (long long)evaluations;
}

static long long do_scope(void) {
  TRACE_SCOPE(test, work);
  pause_for(number());
  return 0;
}

/* clock GAP-IN-MICROSECONDS... */
static long long do_clock(void) {
  while (*rest) {
    pause_for(number());
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    TRACE(test, clock, now.tv_sec * 1000000000ULL + now.tv_nsec);
  }
  return 0;
}

static long long do_stats(void) {
  struct ctftrace_stats stats;
  CHECK(!ctftrace_stats(&stats));
  return (long long)(!strcmp(rest, "written")     ? stats.written
                     : !strcmp(rest, "discarded") ? stats.discarded
                     : !strcmp(rest, "memory")    ? stats.buffer_bytes
                                                  : stats.recording);
}

/* fork|rawfork|clone3 EVENTS: the child numbers its events as thread 1000, and exits. */
static long long fork_with(pid_t pid) {
  int status;
  each_thread = number();
  if (pid == 0) {
    write_in_thread((void *)1000);
    if (!strcmp(rest, "exec"))
      execl("/bin/true", "true", NULL);
    exit(0);
  }
  CHECK(waitpid(pid, &status, 0) == pid && status == 0);
  return pid;
}

static long long do_fork(void) {
  return fork_with(fork());
}

static long long do_rawfork(void) {
#ifdef __s390__
  return fork_with((pid_t)syscall(SYS_clone, 0, SIGCHLD, 0, 0, 0));
#else
  return fork_with((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
#endif
}

/* Where the kernel lacks the call, it is rawfork. */
static long long do_clone3(void) {
  enum { CLONE3 = 435, EXIT_SIGNAL_INDEX = 4 };
  uint64_t arguments[8] = {[EXIT_SIGNAL_INDEX] = SIGCHLD};
  pid_t pid = (pid_t)syscall(CLONE3, arguments, sizeof arguments);
  return pid < 0 && errno == ENOSYS ? do_rawfork() : fork_with(pid);
}

/* The child goes on in its parent's place, and the parent waits for it, or with "exit" exits. */
static long long do_child(void) {
  pid_t pid = fork();
  if (!pid)
    return getpid();
  if (strcmp(rest, "exit") != 0)
    CHECK(waitpid(pid, NULL, 0) == pid);
  exit(0);
}

static long long count_entries(const char *path) {
  long long count = -2;
  DIR *dir = opendir(path);
  CHECK(dir);
  while (readdir(dir))
    count++;
  closedir(dir);
  return count;
}

static long long do_count(void) {
  long long handlers = 0;
  struct sigaction action;
  for (int signal = 1; signal < 32; signal++)
    handlers += !sigaction(signal, NULL, &action) && action.sa_handler != SIG_DFL &&
                action.sa_handler != SIG_IGN;
  return !strcmp(rest, "threads") ? count_entries("/proc/self/task")
         : !strcmp(rest, "fds")   ? count_entries("/proc/self/fd") - 1
                                  : handlers;
}

static void on_signal(int signal) {
  CHECK(write(STDOUT_FILENO, "handler\n", 8) == 8);
  if (signal != SIGUSR2 && raise(signal))
    _exit(98);
}

static long long do_handle(void) {
  int signal = (int)number();
  struct sigaction action = {.sa_handler = on_signal,
                             .sa_flags = signal == SIGUSR2 ? SA_RESTART : SA_RESETHAND};
  return sigaction(signal, &action, NULL);
}

__attribute__((noinline)) static int overflow(volatile char *outer, int depth) {
  volatile char frame[1024];
  frame[0] = *outer;
  return depth < INT32_MAX ? overflow(frame, depth + 1) + frame[0] : 0;
}

static void *overflow_in_thread(void *unused) {
  overflow(&(char){0}, 0);
  return unused;
}

/* The allocator finds its top chunk overwritten, and aborts from inside malloc. */
static void crash_in_malloc(void) {
  static void *(*volatile allocate)(size_t) = malloc;
  static void *(*volatile fill)(void *, int, size_t) = memset;
  static void *blocks[2];
  fill(blocks[0] = allocate(100000), 0xff, 100100);
  blocks[1] = allocate(100000);
}

__attribute__((noinline)) static long long do_crash(void) {
  char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t thread;
  if (!strcmp(rest, "segv"))
    *(volatile char *)page = 1;
  else if (!strcmp(rest, "bus"))
    *(volatile char *)mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
  else if (!strcmp(rest, "overflow"))
    overflow_in_thread(NULL);
  else if (!strcmp(rest, "thread-overflow") &&
           !pthread_create(&thread, NULL, overflow_in_thread, NULL))
    pthread_join(thread, NULL);
  else if (!strcmp(rest, "malloc"))
    crash_in_malloc();
  else if (!strcmp(rest, "write"))
    TRACE_INSTANT(test, unreadable, (bytes, data, page, 64));
  else if (!strcmp(rest, "abort"))
    abort();
  else
    raise((int)number());
  return 0;
}

static long long do_limit(void) {
  int resource = (int)number();
  rlim_t limit = number();
  return setrlimit(resource, &(struct rlimit){limit, limit});
}

static void *leave_late(void *unused) {
  pause_for(20000);
  TRACE(test, rare, 1);
  printf("last");
  return unused;
}

static long long do_leave(void) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, leave_late, NULL));
  pthread_exit(NULL);
}

static int writes_at_end;
__attribute__((destructor)) static void at_end(void) {
  if (writes_at_end)
    TRACE(test, rare, 99);
}

static long long do_serve(void);

#define SIMPLE(name, value)          \
  static long long do_##name(void) { \
    return value;                    \
  }
SIMPLE(start, ctftrace_start(*rest ? rest : NULL))
SIMPLE(flight, ctftrace_start_with(rest, (const char *const[]){"CTFTRACE_MODE=flight", NULL}))
SIMPLE(stop, ctftrace_stop())
SIMPLE(flush, ctftrace_flush())
SIMPLE(enable, ctftrace_enable(rest))
SIMPLE(snapshot, ctftrace_snapshot())
SIMPLE(name, prctl(PR_SET_NAME, rest))
SIMPLE(umask, umask(number()))
SIMPLE(unshare, unshare(CLONE_THREAD) ? -errno : 0)
SIMPLE(destructor, writes_at_end = 1)
SIMPLE(pid, getpid())
SIMPLE(exit, (_exit((int)number()), 0))

#define COMMAND(name) \
  { #name, do_##name }
static const struct {
  const char *name;
  long long (*run)(void);
} commands[] = {
    COMMAND(write),   COMMAND(threads), COMMAND(text),       COMMAND(large),    COMMAND(rare),
    COMMAND(costly),  COMMAND(scope),   COMMAND(clock),      COMMAND(stats),    COMMAND(fork),
    COMMAND(rawfork), COMMAND(clone3),  COMMAND(count),      COMMAND(handle),   COMMAND(crash),
    COMMAND(limit),   COMMAND(leave),   COMMAND(serve),      COMMAND(start),    COMMAND(flight),
    COMMAND(stop),    COMMAND(flush),   COMMAND(enable),     COMMAND(snapshot), COMMAND(name),
    COMMAND(umask),   COMMAND(unshare), COMMAND(destructor), COMMAND(pid),      COMMAND(exit),
    COMMAND(idle),    COMMAND(child),
};

static void obey(const char *line) {
  size_t length = strcspn(line, " ");
  rest = line + length + !!line[length];
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
    if (strlen(commands[i].name) == length && !strncmp(commands[i].name, line, length)) {
      printf("%lld\n", commands[i].run());
      fflush(stdout);
      return;
    }
  CHECK(!"a known command");
}

static long long do_serve(void) {
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\n")] = 0;
    obey(line);
  }
  return 0;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    obey(argv[i]);
  return 0;
}
