/* A tree of processes that write until they end, each as its plan says.
 *
 *   ender TALLY STEP...
 *
 * A step is one of these, and writers are numbered by their step's position:
 *
 *   fork:N                        a child takes the next N steps, and the parent those after them
 *   ENDING:THREADS:MICROSECONDS   so many threads write; after that time, the ending comes
 *
 * After exec, daemon and setuid the next step follows. The file TALLY has a struct tally for each
 * position, which outlasts any ending. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "events.h"

enum { MOST_THREADS = 3, MOST_STEPS = 64, NOBODY = 65534 };

static struct tally { uint64_t pid, committed[MOST_THREADS]; } * tallies;

static uint64_t now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

/* In bursts, so that a late ending leaves no more than a reader takes in a moment. */
static void write_until(uint32_t writer, uint64_t end_us) {
  uint64_t *committed = &tallies[writer / MOST_THREADS].committed[writer % MOST_THREADS];
  for (uint64_t n = 0; now_us() < end_us;) {
    TRACE(test, number, writer, n);
    __atomic_store_n(committed, ++n, __ATOMIC_RELEASE);
    if (n % 64 == 0)
      usleep(n < 4096 ? 1 : 5000);
  }
}

static void *write_for_ever(void *writer) {
  write_until((uintptr_t)writer, UINT64_MAX);
  return NULL;
}

static int signal_named(const char *name) {
  return !strcmp(name, "SIGTERM")   ? SIGTERM
         : !strcmp(name, "SIGINT")  ? SIGINT
         : !strcmp(name, "SIGPIPE") ? SIGPIPE
         : !strcmp(name, "SIGKILL") ? SIGKILL
                                    : 0;
}

/* From a timer, so that it may come in the middle of anything. */
static void raise_later(int number, long microseconds) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  struct itimerspec when = {
      .it_value = {microseconds / 1000000, microseconds % 1000000 * 1000 + 1}};
  CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer) && !timer_settime(timer, 0, &when, NULL));
}

static void take_step(char **argv, int at) {
  char ending[16], *rest = strchr(argv[at], ':');
  snprintf(ending, sizeof ending, "%.*s", (int)(rest - argv[at]), argv[at]);
  long threads = strtol(rest + 1, &rest, 10), microseconds = strtol(rest + 1, NULL, 10);
  pthread_t thread;
  tallies[at].pid = getpid();
  if (signal_named(ending))
    raise_later(signal_named(ending), microseconds);
  for (long i = 1; i < threads; i++)
    CHECK(!pthread_create(&thread, NULL, write_for_ever, (void *)(at * MOST_THREADS + i)));
  write_until(at * MOST_THREADS, signal_named(ending) ? UINT64_MAX : now_us() + microseconds);
  if (!strcmp(ending, "exit"))
    exit(0);
  if (!strcmp(ending, "_exit"))
    _exit(0);
  if (!strcmp(ending, "exec")) {
    for (int done = 2; done <= at; done++)
      *argv[done] = 0;
    execv("/proc/self/exe", argv);
  }
  CHECK(!strcmp(ending, "daemon") ? !daemon(1, 1) : !strcmp(ending, "setuid") && !setuid(NOBODY));
}

int main(int argc, char **argv) {
  CHECK(argc > 2 && argc <= MOST_STEPS);
  tallies = mmap(NULL, MOST_STEPS * sizeof *tallies, PROT_READ | PROT_WRITE, MAP_SHARED,
                 open(argv[1], O_RDWR | O_CLOEXEC), 0);
  CHECK(tallies != MAP_FAILED);
  signal(SIGINT, SIG_DFL); /* A shell ignores it for what runs in the background. */
  for (int at = 2; at < argc; at++)
    if (!strncmp(argv[at], "fork:", 5))
      at += fork() ? (int)strtol(argv[at] + 5, NULL, 10) : 0;
    else if (*argv[at])
      take_step(argv, at);
  return 0;
}
