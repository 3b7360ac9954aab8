/* The loop that every tracer is measured in. A peer's file defines a macro for each workload that
 * it has, includes this, and calls bench_main(). C and C++.
 *
 * A workload's name prints the least thread CPU time for one event, in ns, over short bursts; with
 * `rival` after it, while a second thread writes too. `rate` prints the wall time for one event
 * over a long run. `once` writes one event and ends. */
#ifndef TESTS_BENCH_LOOP_H
#define TESTS_BENCH_LOOP_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BURST = 100000, BURSTS = 20, LONG_RUN = 20000000 };

static char sixteen[64] __attribute__((aligned(64))) = "sixteen letters.";
static const char *volatile hidden_text = sixteen;

static double now_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

#define LOOP(name, ...)                                                     \
  __attribute__((noinline, aligned(64))) static void name(uint64_t count) { \
    for (uint64_t i = 0; i < count; i++) {                                  \
      __VA_ARGS__;                                                          \
    }                                                                       \
  }

#ifndef EVENT_W
#define EVENT_W(i) abort()
#endif
#ifndef EVENT_W2
#define EVENT_W2(i, text) (void)text, abort()
#endif
#ifndef EVENT_SCOPE
#define EVENT_SCOPE() abort()
#endif
#ifndef EVENT_BEGIN_END
#define EVENT_BEGIN_END() abort()
#endif
#ifndef EVENT_LOG
#define EVENT_LOG(number, text, real) (void)text, abort()
#endif
/* Lets a peer's own thread empty its queue, so that no burst pays for a queue that grows. */
#ifndef AFTER_BURST
#define AFTER_BURST()
#endif

LOOP(run_w, EVENT_W(i))
LOOP(run_w2, const char *text = hidden_text; EVENT_W2(i, text))
LOOP(run_scope, EVENT_SCOPE())
LOOP(run_begin_end, EVENT_BEGIN_END())
LOOP(run_log, const char *text = hidden_text; EVENT_LOG((int)i, text, 0.5))

static const struct {
  const char *name;
  void (*run)(uint64_t count);
} workloads[] = {{"w", run_w},
                 {"w2", run_w2},
                 {"scope", run_scope},
                 {"begin_end", run_begin_end},
                 {"log", run_log}};

static void (*run_events)(uint64_t count);
enum { RIVAL_ABSENT, RIVAL_WRITING, RIVAL_DISMISSED };
static int rival_state;

static void *run_rival(void *unused) {
  __atomic_store_n(&rival_state, RIVAL_WRITING, __ATOMIC_RELAXED);
  while (__atomic_load_n(&rival_state, __ATOMIC_RELAXED) == RIVAL_WRITING)
    run_events(BURST);
  return unused;
}

static double best_burst(void) {
  double best = 1e9;
  for (int burst = 0; burst < BURSTS; burst++) {
    double began = now_ns(CLOCK_THREAD_CPUTIME_ID);
    run_events(BURST);
    double each = (now_ns(CLOCK_THREAD_CPUTIME_ID) - began) / BURST;
    best = each < best ? each : best;
    AFTER_BURST();
  }
  return best;
}

/* Each thread keeps to a processor of its own, or they might only take turns. */
static double best_burst_with_rival(void) {
  cpu_set_t own, others;
  sched_getaffinity(0, sizeof others, &others);
  CPU_ZERO(&own);
  int cpu = sched_getcpu();
  CPU_SET(cpu, &own);
  CPU_CLR(cpu, &others);
  pthread_t rival;
  pthread_create(&rival, NULL, run_rival, NULL);
  pthread_setaffinity_np(rival, sizeof others, &others);
  sched_setaffinity(0, sizeof own, &own);
  while (__atomic_load_n(&rival_state, __ATOMIC_RELAXED) == RIVAL_ABSENT)
    sched_yield();
  double best = best_burst();
  __atomic_store_n(&rival_state, RIVAL_DISMISSED, __ATOMIC_RELAXED);
  pthread_join(rival, NULL);
  return best;
}

/* `finish` returns once the events are in their file. */
static int bench_main(int argc, char **argv, void (*finish)(void)) {
  if (argc > 1 && !strcmp(argv[1], "once")) {
    run_w(1);
    return 0;
  }
  if (argc > 1 && !strcmp(argv[1], "rate")) {
    double began = now_ns(CLOCK_MONOTONIC);
    run_w(LONG_RUN);
    if (finish)
      finish();
    printf("%f\n", (now_ns(CLOCK_MONOTONIC) - began) / LONG_RUN);
    return 0;
  }
  for (size_t i = 0; argc > 1 && i < sizeof workloads / sizeof *workloads; i++)
    if (!strcmp(argv[1], workloads[i].name))
      run_events = workloads[i].run;
  if (!run_events) {
    fprintf(stderr, "%s: name a workload, such as w\n", argv[0]);
    return 2;
  }
  printf("%f\n", argc > 2 ? best_burst_with_rival() : best_burst());
  return 0;
}

#endif
