/* Busy writers under some disturbance.
 *
 *   storm snapshots COUNT     a fast timer's handler traces too
 *   storm rules COUNT         rule changes, with fork and thread churn
 *   storm restarts COUNT DIR  start and stop
 *   storm jumps COUNT         a timer's handler jumps out of the writes
 *   storm killed FILE         until killed; FILE holds how many events each thread has committed
 *   storm soak SECONDS        at an easy pace, with thread churn and snapshots */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "events.h"

enum { WRITERS = 2 };

static int stopping;
static uint64_t own_counts[WRITERS], *committed = own_counts;
static unsigned rest_every; /* Events between short sleeps; 0 for none. */
static pthread_t writers[WRITERS];

static void *write_busily(void *argument) {
  uintptr_t thread = (uintptr_t)argument;
  for (uint64_t n = 0; !__atomic_load_n(&stopping, __ATOMIC_RELAXED); n++) {
    TRACE(test, number, thread, n);
    __atomic_store_n(&committed[thread], n + 1, __ATOMIC_RELEASE);
    if (rest_every && n % rest_every == 0) {
      TRACE(test, text, (int)n, n % 3 ? "/api/users" : "/static/logo.png");
      usleep(100);
    }
  }
  return NULL;
}

static void start_writers(void) {
  for (uintptr_t i = 0; i < WRITERS; i++)
    CHECK(!pthread_create(&writers[i], NULL, write_busily, (void *)i));
  for (int i = 0; i < WRITERS; i++)
    while (!__atomic_load_n(&committed[i], __ATOMIC_ACQUIRE))
      usleep(100);
}

static void stop_writers(void) {
  __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < WRITERS; i++)
    pthread_join(writers[i], NULL);
}

static void set_timer(void (*handler)(int), long microseconds) {
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void trace_in_handler(int signal) {
  (void)signal;
  static __thread uint64_t n;
  TRACE(test, rare, n++);
}

static void take_snapshots(int count) {
  sigset_t alarm;
  start_writers();
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  set_timer(trace_in_handler, 50);
  while (count-- > 0)
    CHECK(!ctftrace_snapshot());
  /* The handler stays: qemu-user 7.2 may jump to a SIG_IGN that is set during a delivery. */
  set_timer(trace_in_handler, 0);
  stop_writers();
}

static void *write_once(void *unused) {
  TRACE(test, text, -1, "/api/short");
  return unused;
}

static void churn(int round) {
  pthread_t thread;
  int status;
  if (round % 20 == 0) {
    CHECK(!pthread_create(&thread, NULL, write_once, NULL));
    pthread_join(thread, NULL);
  }
  if (round % 250 == 0) {
    pid_t child = fork();
    if (child == 0) {
      write_once(NULL);
      _exit(ctftrace_stop() != 0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
}

static void change_rules(int count) {
  char rules[128];
  rest_every = 200;
  start_writers();
  for (int i = 0; i < count; i++) {
    const char *const forms[] = {"test:number[n > %d000 && thread != 7]", "-test:*[n == %d]",
                                 "test:text[text ~ \"/api/*\" || code < %d]",
                                 "-*, test:text[code != %d]", "*, -test:rare[n > %d]"};
    const char *form = forms[i % 5], *mark = strstr(form, "%d");
    snprintf(rules, sizeof rules, "%.*s%d%s", (int)(mark - form), form, i, mark + 2);
    CHECK(!ctftrace_enable(rules));
    churn(i);
  }
  stop_writers();
}

static void restart(int count, const char *directory) {
  rest_every = 500;
  start_writers();
  while (count-- > 0) {
    CHECK(!ctftrace_start(directory));
    usleep(500);
    CHECK(!ctftrace_stop());
  }
  stop_writers();
}

static sigjmp_buf out;

static void jump_out(int signal) {
  siglongjmp(out, signal);
}

static void jump(int count) {
  static volatile int jumps;
  signal(SIGALRM, jump_out);
  if (sigsetjmp(out, 1))
    TRACE(test, number, 0, jumps++);
  if (jumps == count)
    return;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20}}, NULL);
  for (;;)
    TRACE(test, rare, 0);
}

static void wait_to_be_killed(const char *file) {
  committed = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(file, O_RDWR), 0);
  CHECK(committed != MAP_FAILED);
  rest_every = 700;
  start_writers();
  for (;;)
    pause();
}

static void soak(int seconds) {
  rest_every = 20;
  start_writers();
  for (time_t end = time(NULL) + seconds, round = 1; time(NULL) < end; round++) {
    churn((int)round * 10);
    if (round % 20 == 0)
      ctftrace_snapshot();
    usleep(50000);
  }
  stop_writers();
}

int main(int argc, char **argv) {
  CHECK(argc >= 3);
  int count = (int)strtol(argv[2], NULL, 10);
  if (!strcmp(argv[1], "snapshots"))
    take_snapshots(count);
  else if (!strcmp(argv[1], "rules"))
    change_rules(count);
  else if (!strcmp(argv[1], "restarts"))
    restart(count, argv[3]);
  else if (!strcmp(argv[1], "jumps"))
    jump(count);
  else if (!strcmp(argv[1], "killed"))
    wait_to_be_killed(argv[2]);
  else
    soak(count);
  return 0;
}
