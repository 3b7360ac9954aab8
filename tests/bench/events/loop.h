/* The loop that every tracer is measured in. A peer's file defines EVENT_W(i) and EVENT_W2(i,
 * text), includes this, and calls bench_main().
 *
 * `w` and `w2` print the least thread CPU time for one event, in ns, over short bursts; with
 * `rival` after them, while a second thread writes too. `rate` prints the wall time for one event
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

static _Alignas(64) char sixteen[64] = "sixteen letters.";
static const char *volatile hidden_text = sixteen;

static double now_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline, aligned(64))) static void run_w(uint64_t count) {
  for (uint64_t i = 0; i < count; i++)
    EVENT_W(i);
}

__attribute__((noinline, aligned(64))) static void run_w2(uint64_t count) {
  for (uint64_t i = 0; i < count; i++) {
    const char *text = hidden_text;
    EVENT_W2(i, text);
  }
}

static void (*run_events)(uint64_t count);
static enum { RIVAL_ABSENT, RIVAL_WRITING, RIVAL_DISMISSED } rival_state;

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
  run_events = argc > 1 && !strcmp(argv[1], "w2") ? run_w2 : run_w;
  printf("%f\n", argc > 2 ? best_burst_with_rival() : best_burst());
  return 0;
}

#endif
